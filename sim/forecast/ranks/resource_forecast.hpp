// One resource under one profile, against its limit at the target.
#pragma once

#include "resource_law.hpp"
#include "target.hpp"

namespace headroom::forecast {

class ResourceForecast {
 public:
  enum class Outlook : std::uint8_t { Fits, Unsure, UnknownLimit, Fails };

  /// `account` is that of the target's machine, and unused. All that is passed must outlive this.
  ResourceForecast(const ResourceAccount& account, const SamplesBySteps& samples, const RankTarget& target,
                   FitCache& fits);

  [[nodiscard]] bool is_used() const { return !peaks_.empty(); }
  [[nodiscard]] const Resource& resource() const { return resource_; }
  [[nodiscard]] Outlook outlook() const;
  [[nodiscard]] Range at(JobSize job) const;
  /// Why it is not `Fits`, if it does not fail.
  [[nodiscard]] std::string doubt(const StackPlaces& places) const;
  /// Without the measured peaks and the first failing count.
  [[nodiscard]] Growth growth() const;

  /// The lowest count above `passed` at which the likeliest law passes the limit, up to the target.
  [[nodiscard]] std::optional<int> first_failing(int passed, const CountFamily& counts) const;
  /// The same for what follows a grid, whether the target fails or not: the lowest count below `end` that fails.
  [[nodiscard]] std::optional<int> first_uneven_failing(int passed, int end, const CountFamily& counts) const;
  /// The failure on so many ranks.
  [[nodiscard]] Finding finding(int ranks, const StackPlaces& places) const;

 private:
  [[nodiscard]] JobSize job_of(int ranks) const { return {ranks, target_.steps.value_or(0)}; }
  [[nodiscard]] std::optional<Range> limit_of(const PeakLaw& peak, int ranks) const;
  [[nodiscard]] bool is_over(const PeakLaw& peak, JobSize job) const;
  [[nodiscard]] const PeakLaw& highest(JobSize job) const;
  [[nodiscard]] std::optional<std::int64_t> failing_step(const PeakLaw& peak) const;

  Resource resource_; ///< With the limit of the target's first owner.
  const RankTarget& target_;
  std::vector<PeakLaw> peaks_;
};

/// Says in a failure's headline and forecast from which count it happens.
void set_first_count(Finding& finding, int ranks);

} // namespace headroom::forecast
