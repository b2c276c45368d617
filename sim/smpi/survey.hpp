// The profiles that only look on at a live run. They hear its events in batches, which keeps their state in the cache.
#pragma once

#include "sim/panel/panel.hpp"
#include "simulation.hpp"

namespace headroom::smpi {

class Survey {
 public:
  Survey(const Job& job, const Machine& machine, SiteResolver resolve)
      : panel_(job.profiles, machine, std::move(resolve), {job.witnesses}) {}

  void note(const Event& event, std::span<const Signals::Choice> choices) {
    batch_.add(event, choices);
    if (batch_.is_full()) panel();
  }

  /// It has heard every event so far.
  Panel& panel() {
    if (!batch_.empty()) panel_.hear(batch_);
    batch_.clear();
    return panel_;
  }

 private:
  Panel panel_;
  Batch batch_;
};

} // namespace headroom::smpi
