// One profile's findings on growth, from its longest run and from what the shorter ones held.
#pragma once

#include "sim/core/verdict.hpp"
#include "step_clock.hpp"
#include "use_by_length.hpp"

namespace headroom::forecast {

/// How long a run would have to be to make a forecast surer.
inline constexpr std::int64_t kPastCaches = 320; ///< What is kept may be a cache, and a number may start over.
inline constexpr std::int64_t kPastPatterns = 5120;

struct LongestRun {
  std::int64_t steps = 0;
  std::int64_t target = 0;
  const AccountList& accounts;
  RunEvidence& evidence;
  StacksBySite& stacks;
  const UseByLength& uses; ///< Its own included.
  std::function<const StepClock&()> clock;
};

/// Replaces what one run had said of leaks, and adds what cannot be judged at the target. Every finding is a warning
/// or a note. Gives the length up to which longer runs could change the answer.
std::int64_t forecast_growth(Verdict& verdict, const LongestRun& run);

} // namespace headroom::forecast
