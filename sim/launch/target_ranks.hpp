// --target-ranks: the small runs from which a large one is forecast.
#pragma once

#include "launcher.hpp"

namespace headroom::launch {

/// Fills in `Verdict::scaling`, or adds a note that says why it cannot. `layout` is that of the report's run.
void forecast_over_ranks(Report& report, int target, SimulationLauncher& launcher, const platform::JobLayout& layout,
                         const std::vector<Profile>& profiles);

} // namespace headroom::launch
