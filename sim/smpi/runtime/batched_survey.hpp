// The profiles that only observe a live run. They get its events in batches, which keeps their state in the cache.
#pragma once

#include "sim/smpi/job.hpp"
#include "sim/survey/multi_profile_judge.hpp"

namespace headroom::smpi {

class BatchedSurvey {
 public:
  BatchedSurvey(const Job& job, const Machine& machine, SiteResolver resolve)
      : judges_(job.profiles, machine, std::move(resolve), {job.observers}) {}

  void note(const Event& event, std::span<const Notifications::WildcardMatch> wildcard_matches) {
    batch_.add(event, wildcard_matches);
    if (batch_.is_full()) judges();
  }

  /// They have had every event so far.
  MultiProfileJudge& judges() {
    if (!batch_.empty()) judges_.process(batch_);
    batch_.clear();
    return judges_;
  }

 private:
  MultiProfileJudge judges_;
  EventBatch batch_;
};

} // namespace headroom::smpi
