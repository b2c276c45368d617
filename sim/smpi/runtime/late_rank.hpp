// `--late`: one rank goes on only when no other can.
#pragma once

#include "models/api/event.hpp"

#include <optional>

namespace headroom::smpi {

/// The rank is held before each call, where it takes in nothing and its senders' queues fill. It is held again before
/// the call returns, where it takes in all that they can send.
class LateRank {
 public:
  explicit LateRank(std::optional<Rank> rank) : rank_(rank.value_or(kNoPeer)) {}

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] bool is_held_at(const Event& event) const {
    const Call& call = *event.call;
    return event.rank == rank_ && (call.waits_for != Call::Wait::Nothing || call.action == Action::Start) &&
           call.action != Action::Finalize;
  }
  [[nodiscard]] bool is_held() const { return is_held_; }
  void hold() { is_held_ = true; }
  void release() {
    is_held_ = false;
    polls_ = fruitless_polls_ = 0;
  }

  /// Ranks that only poll, for a message or through a window, are waiting too. True once they have done so for a while.
  [[nodiscard]] bool is_polled_for(const Event& event, int running) {
    constexpr std::int64_t kPollsOfEach = 16;
    const Call& call = *event.call;
    if (call.sends() || call.action == Action::Start || call.action == Action::Collective) polls_ = 0;
    const bool polls =
        event.phase == Phase::Complete && (call.timing == Timing::Polling || call.action == Action::CloseEpoch);
    return polls && ++polls_ > kPollsOfEach * running;
  }
  /// Ranks that go on with other work between their polls may be waiting as well. That takes longer to show.
  [[nodiscard]] bool is_awaited_after_fruitless_poll(int running) {
    constexpr std::int64_t kFruitlessPollsOfEach = 1024;
    return ++fruitless_polls_ > kFruitlessPollsOfEach * running;
  }

 private:
  Rank rank_;
  bool is_held_ = false;
  std::int64_t polls_ = 0;
  std::int64_t fruitless_polls_ = 0;
};

} // namespace headroom::smpi
