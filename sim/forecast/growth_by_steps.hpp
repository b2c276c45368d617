// One profile's findings on growth, from its longest run and from what the shorter ones held.
#pragma once

#include "projected_use.hpp"
#include "sim/core/verdict.hpp"

namespace headroom::forecast {

// How long a run would have to be to make a forecast surer.
inline constexpr std::int64_t kStepsToSeeRareGrowth = 320; ///< Output every 100 steps is common.
inline constexpr std::int64_t kStepsToRuleOutCache = 1280; ///< Or a counter that starts over.
inline constexpr std::int64_t kStepsToFindPeriod = 5120;

/// Uneven growth passes only if it would also pass for a target so many times as far.
inline constexpr std::int64_t kMarginOfEstimate = 10;

/// Replaces what one run had said of leaks, and adds what cannot be judged at the target. Every finding is a warning
/// or a note. Gives the length up to which longer runs could change the answer.
std::int64_t forecast_growth(Verdict& verdict, const LongestRun& run);

} // namespace headroom::forecast
