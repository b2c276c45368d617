// The profiles that only observe a live run. They get its events in batches, and judge one on another core while the
// run fills the next.
#pragma once

#include "sim/smpi/job.hpp"
#include "sim/survey/multi_profile_judge.hpp"

#include <future>

namespace headroom::smpi {

class BatchedSurvey {
 public:
  /// `resolve` must be safe for threads.
  BatchedSurvey(const Job& job, const Machine& machine, SiteResolver resolve);

  void note(const Event& event, std::span<const Notifications::WildcardMatch> wildcard_matches) {
    filling_.add(event, wildcard_matches);
    if (filling_.is_full()) hand_over();
  }

  /// They have had every event so far.
  MultiProfileJudge& judges();

 private:
  void hand_over();

  MultiProfileJudge judges_;
  bool has_own_thread_;
  EventBatch filling_;
  EventBatch handed_over_;
  std::future<void> judging_;
};

} // namespace headroom::smpi
