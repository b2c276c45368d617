// How a CI service finds a finding's file, and knows the finding again in a later commit.
#pragma once

#include "queries.hpp"

#include <filesystem>

namespace headroom::report {

/// A service drops a result without a file, so one without a source line is put on the program.
std::filesystem::path file_of(const Site& site, const Report& report);

/// Relative to the git repository that holds it, or else to the working directory; absolute if it is in neither.
std::filesystem::path in_repository(const std::filesystem::path& file);

/// One for each group, all different. They stay the same when lines move, figures change or other profiles are chosen.
std::vector<std::string> fingerprints_of(const std::vector<FindingGroup>& groups);

} // namespace headroom::report
