// A trace as actions for SimGrid's own replay, which gives the times.
#pragma once

#include "traces/formats/trace.hpp"

#include <filesystem>

namespace headroom::replay {

inline std::filesystem::path script_of(const std::filesystem::path& folder, Rank rank) {
  return folder / ("rank-" + std::to_string(rank));
}

/// Writes a file for each rank, and gives notes on what the times leave out. Throws trace::Error.
std::vector<std::string> write_scripts(trace::Sequence& events, const std::filesystem::path& folder);

} // namespace headroom::replay
