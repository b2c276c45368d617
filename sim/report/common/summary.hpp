#pragma once

#include "sim/core/verdict.hpp"

#include <string>

namespace headroom::report {

/// The whole report in one line.
std::string summary_of(const Report& report);

/// "3 fail, 9 pass; 1 could differ"
std::string tally_of(const std::vector<const Verdict*>& verdicts);

} // namespace headroom::report
