// A message that grows with the steps may outgrow the eager limit, and the run then hang where it did not before.
#pragma once

#include "call_counts.hpp"
#include "sim/replay/replay.hpp"

#include <span>

namespace headroom::forecast {

/// Judges the last of `runs` again, with its growing messages as large as they would be at the target. Adds each
/// deadlock that this causes to `report`, as a warning with its step. Gives the length up to which longer runs could
/// change the answer.
std::int64_t forecast_growing_messages(Report& report, std::span<const CallCounts> runs, std::int64_t target,
                                       StackTable& stacks, const std::vector<Profile>& profiles,
                                       const replay::MachineOverrides& machine);

} // namespace headroom::forecast
