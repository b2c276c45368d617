// The profiles that only look on at a live run. They hear its events in batches, which keeps their state in the cache.
#pragma once

#include "sim/survey/multi_profile_judge.hpp"
#include "sim/smpi/job.hpp"

namespace headroom::smpi {

class Survey {
 public:
  Survey(const Job& job, const Machine& machine, SiteResolver resolve)
      : panel_(job.profiles, machine, std::move(resolve), {job.observers}) {}

  void note(const Event& event, std::span<const Notifications::Choice> choices) {
    batch_.add(event, choices);
    if (batch_.is_full()) panel();
  }

  /// It has heard every event so far.
  MultiProfileJudge& panel() {
    if (!batch_.empty()) panel_.hear(batch_);
    batch_.clear();
    return panel_;
  }

 private:
  MultiProfileJudge panel_;
  EventBatch batch_;
};

} // namespace headroom::smpi
