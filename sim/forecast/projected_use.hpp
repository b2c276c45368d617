// Where one owner's use of a resource is heading, by step.
#pragma once

#include "sim/core/diagnosis/leak_finding.hpp"
#include "step_clock.hpp"
#include "use_by_length.hpp"

namespace headroom::forecast {

struct LongestRun {
  std::int64_t steps = 0;
  std::int64_t target = 0;
  const AccountList& accounts;
  RunEvidence& evidence;
  StacksBySite& stacks;
  const UseByLength& uses; ///< Its own included.
  std::function<const StepClock&()> clock;

  [[nodiscard]] std::vector<Point> by_length(const ResourceAccount& account, int owner, const Holding& holding,
                                             std::int64_t HolderUse::*measure = &HolderUse::most) const {
    return uses.of(account.resource().name, key_of(holding, account, owner, stacks), measure);
  }
};

struct ProjectedUse {
  Extrapolation series;
  std::vector<Rise> rises; ///< Of the highest use at each point of the series.
  std::int64_t ending = 0; ///< What the program's ending takes on top.
  std::optional<Rise> in_ending{};
};

/// Empty if the owner's use does not grow with those holders'.
std::optional<ProjectedUse> project_use(const GrowingHolders& growing, const LongestRun& run);

/// `known` is what the longest run alone had forecast, which has the call that fails.
std::optional<Forecast> forecast_from(const ProjectedUse& projected, std::int64_t limit,
                                      const std::optional<Forecast>& known, const LongestRun& run);

} // namespace headroom::forecast
