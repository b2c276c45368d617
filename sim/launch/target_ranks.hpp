// --target-ranks: the runs from which a large one is forecast.
#pragma once

#include "launcher.hpp"

namespace headroom::launch {

/// Turns the report into one on the target, or adds a note that says why it cannot. `layout` is that of the report's
/// run. If the report has a forecast over steps, the target has as many.
void forecast_over_ranks(Report& report, int target, Launcher& launcher, const platform::JobLayout& layout,
                         const std::vector<Profile>& profiles);

} // namespace headroom::launch
