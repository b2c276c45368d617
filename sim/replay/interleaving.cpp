#include "interleaving.hpp"

#include "fit.hpp"
#include "sim/core/judging/judge.hpp"
#include "traces/formats/checker.hpp"

#include <fmt/core.h>

#include <queue>
#include <unordered_map>

namespace headroom::replay {
namespace {

constexpr int kLeadOfSender = 16; // Messages that nobody has received.

class Interleaving final : public trace::Sequence {
 public:
  explicit Interleaving(std::unique_ptr<trace::Streams> streams)
      : streams_(std::move(streams)), checker_(streams_->contents()),
        judge_(
            no_models_, streams_->contents().machine, [](SiteId) { return Site{}; }, false),
        ranks_(streams_->contents().machine.node_of.size()) {
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
      advance(rank);
      enqueue(rank);
    }
  }

  [[nodiscard]] const trace::Contents& contents() const override { return streams_->contents(); }
  [[nodiscard]] std::vector<trace::Fact> facts() const override { return streams_->facts(); }
  [[nodiscard]] trace::Work work() const override {
    return ranks_[static_cast<std::size_t>(given_.value())].next->work;
  }

  const Event* next() override {
    if (given_ && goes_on(*given_)) return give(*given_);
    given_.reset();
    while (!turns_.empty() && !judge_.is_over()) {
      const Rank rank = turns_.top().rank;
      turns_.pop();
      if (admits(rank)) return give(rank);
      state_of(rank).waiting = true;
    }
    if (judge_.is_over()) return nullptr;
    if (const auto rank = rank_behind_lock()) return give(*rank);
    explain_stall();
    return nullptr;
  }

 private:
  struct RankPriority {
    std::int64_t millisecond;
    bool is_ahead;
    std::uint64_t number;
    Rank rank;

    auto operator<=>(const RankPriority&) const = default;
  };
  struct RankState {
    const trace::TimedEvent* next = nullptr;
    int unreceived = 0;
    bool waiting = false;
  };

  RankState& state_of(Rank rank) { return ranks_[static_cast<std::size_t>(rank)]; }

  void advance(Rank rank) {
    const trace::TimedEvent* next = state_of(rank).next = streams_->next(rank);
    if (next != nullptr) checker_.check(next->event);
  }

  void enqueue(Rank rank) {
    const RankState& state = state_of(rank);
    if (state.next != nullptr) turns_.push({state.next->millisecond, state.unreceived > kLeadOfSender, ++turn_, rank});
  }

  bool admits(Rank rank) {
    const Event& event = state_of(rank).next->event;
    check_fit(event, judge_.state());
    return judge_.admits(event);
  }

  /// A rank keeps its turn from the enter to the complete event of a call, if that call need not wait.
  bool goes_on(Rank rank) {
    const std::int64_t now = state_of(rank).next->millisecond;
    advance(rank);
    const trace::TimedEvent* next = state_of(rank).next;
    if (next != nullptr && next->event.phase == Phase::Complete && next->millisecond == now && admits(rank))
      return true;
    enqueue(rank);
    return false;
  }

  const Event* give(Rank rank) {
    given_ = rank;
    const Event& event = state_of(rank).next->event;
    judge_.process(event);
    Notifications& notifications = judge_.state().notifications;
    for (const Notifications::Sent& sent : notifications.sent)
      if (sent.sequence != 0) ++state_of(senders_[sent.sequence] = rank).unreceived;
    for (const Notifications::Match& match : notifications.matches)
      if (const auto sender = senders_.extract(match.message)) --state_of(sender.mapped()).unreceived;
    for (const Rank woken : notifications.woken)
      if (std::exchange(state_of(woken).waiting, false)) enqueue(woken);
    notifications.clear();
    return &event;
  }

  /// The clocks are too coarse to tell which of two ranks got a lock first, so a stall may come of a wrong guess.
  std::optional<Rank> rank_behind_lock() {
    const RunState& state = judge_.state();
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
      if (state_of(rank).next == nullptr) continue;
      const Event& event = state_of(rank).next->event;
      const ObjectRecord* window = state.objects.find(rank, event.on);
      if (event.call->waits_for != Call::Wait::Targets || event.phase != Phase::Complete || window == nullptr ||
          !Epochs::is_passive(*window))
        continue;
      state_of(rank).waiting = false;
      return rank;
    }
    return std::nullopt;
  }

  void explain_stall() {
    const auto stuck = std::ranges::find_if(ranks_, [](const RankState& state) { return state.next != nullptr; });
    if (stuck == ranks_.end()) return;
    const Event event = stuck->next->event;
    // The ranks' ends tell whether the trace is cut.
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank)
      while (state_of(rank).next != nullptr) advance(rank);
    trace::End& end = streams_->end();
    if (!streams_->saw_completions() && end.type == trace::End::kFinished) end = {"deadlock"};
    if (!streams_->saw_completions()) return;
    const std::string why =
        fmt::format("rank {} got through {}, which the recorded calls of the other ranks do not explain", event.rank,
                    event.call->name);
    end = {trace::End::kUnexplained, end.type == trace::End::kCut ? end.message : why, event.rank,
           std::string(event.call->name)};
  }

  const Profile no_models_{};
  std::unique_ptr<trace::Streams> streams_;
  trace::Checker checker_;
  Judge judge_;
  std::vector<RankState> ranks_;
  std::priority_queue<RankPriority, std::vector<RankPriority>, std::greater<>> turns_;
  std::unordered_map<std::uint64_t, Rank> senders_;
  std::optional<Rank> given_;
  std::uint64_t turn_ = 0;
};

} // namespace

std::unique_ptr<trace::Sequence> interleave(std::unique_ptr<trace::Streams> streams) {
  return std::make_unique<Interleaving>(std::move(streams));
}

} // namespace headroom::replay
