// One resource under one profile, at any rank count: the highest of its peaks, each the sum of its holders.
#pragma once

#include "holder_law.hpp"
#include "samples.hpp"

#include <optional>

namespace headroom::forecast {

/// A profile's samples of one length: by ranks per node, then by ranks.
using Samples = std::map<int, std::map<int, RunSample>>;
using SamplesBySteps = std::map<std::int64_t, Samples>;

/// A job's ranks and, in a forecast over steps too, its length.
struct JobSize {
  int ranks = 0;
  std::int64_t steps = 0;
};

class PeakLaw {
 public:
  struct Part {
    std::optional<HolderId> id; ///< Empty for several that could not be told apart.
    HolderLaw law;
    std::optional<HolderLaw> shorter{};  ///< In the runs of the last length but one.
    std::optional<HolderLaw> own_most{}; ///< What the holder has at its own peak, and so at most at any other.
  };

  [[nodiscard]] Range at(JobSize job) const;
  [[nodiscard]] Range at(JobSize job, const Part& part) const;
  [[nodiscard]] const Part& largest_part(JobSize job) const;
  [[nodiscard]] bool is_poor() const;
  [[nodiscard]] bool follows_grid() const;
  /// A rank that has it, in a job of so many.
  [[nodiscard]] Rank rank_in(int ranks) const { return is_on_last_rank ? ranks - 1 : std::min(rank, ranks - 1); }

  PeakId id;
  std::vector<Part> parts{};
  const RankFit* own_limit = nullptr;
  std::int64_t steps = 0; ///< Of the longest runs,
  std::int64_t shorter_steps = 0;
  Rank rank = 0;
  bool is_on_last_rank = false;
  bool is_only_in_narrow_runs = false; ///< The target may or may not take that branch.
};

/// One law for each peak that the samples have of the resource.
std::vector<PeakLaw> fit_peaks(const SamplesBySteps& samples, const std::string& resource, Sharing sharing,
                               FitCache& fits);

} // namespace headroom::forecast
