// Runs a program at a few short lengths, for a forecast of a long one.
#pragma once

#include "launcher.hpp"

namespace headroom::launch {

struct StepTarget {
  std::int64_t steps = 0;
  std::vector<std::int64_t> lengths{}; ///< To try, ascending. If empty, as many as the forecast needs.
};

struct StepReport {
  Report report;                       ///< On the longest run, with the forecast.
  std::filesystem::path longest_trace; ///< It lasts as long as the launcher. Empty if that run left none.
};

/// The profiles only observe the runs, since each must reach its end. Throws UserError.
StepReport forecast_over_steps(const StepTarget& target, Launcher& launcher, const platform::JobLayout& layout,
                               const std::vector<Profile>& profiles);

} // namespace headroom::launch
