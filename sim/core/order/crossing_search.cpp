#include "crossing_search.hpp"

#include <algorithm>
#include <utility>

namespace headroom {
namespace {

constexpr std::size_t kWaitsBetweenReplays = 256;

} // namespace

void CrossingSearch::log(Rank rank, LoggedWait wait) {
  if (crossing_) return;
  OfRank& own = of(rank);
  if (own.waits.empty()) {
    behind_.push_back(rank);
    own.stopped_at = wait.at;
  }
  own.waits.push_back(std::move(wait));
  if (++logged_ >= next_replay_) replay();
}

const std::optional<Origin>& CrossingSearch::find() {
  if (logged_ > 0) replay();
  return crossing_;
}

/// `awaited` becomes kNoPeer if the wait lacks only members that the run itself has yet to bring.
bool CrossingSearch::is_over(const LoggedWait& wait, Rank& awaited) {
  awaited = wait.other;
  if (!wait.all) return has_reached(wait.other, wait.other_at);
  for (Arrivals& all = *wait.all; all.reached < all.members.size(); ++all.reached)
    if (const auto [member, at] = all.members[all.reached]; !has_reached(member, at)) {
      awaited = member;
      return false;
    }
  return wait.all->is_complete();
}

void CrossingSearch::replay() {
  for (std::vector<Rank> ready = behind_; !ready.empty();) {
    const Rank rank = ready.back();
    ready.pop_back();
    OfRank& own = of(rank);
    const std::size_t before = own.next;
    while (own.next < own.waits.size() && is_over(own.waits[own.next], own.awaited))
      own.stopped_at = ++own.next < own.waits.size() ? own.waits[own.next].at : INT32_MAX;
    if (own.next > before) {
      ready.insert(ready.end(), own.waiters.begin(), own.waiters.end());
      own.waiters.clear();
    }
    if (own.next < own.waits.size() && own.awaited != kNoPeer) of(own.awaited).waiters.push_back(rank);
  }
  for (const Rank rank : behind_) {
    OfRank& own = of(rank);
    logged_ -= own.next;
    own.waits.erase(own.waits.begin(), own.waits.begin() + static_cast<std::ptrdiff_t>(std::exchange(own.next, 0)));
    own.waiters.clear();
  }
  std::erase_if(behind_, [&](Rank rank) { return of(rank).waits.empty(); });
  next_replay_ = 2 * logged_ + kWaitsBetweenReplays;
  look_for_circle();
}

/// Each rank that is behind waits for one other. The run's own waits form no circle, so an optional one is part of any.
void CrossingSearch::look_for_circle() {
  const std::uint64_t earlier = visits_;
  for (Rank rank : behind_) {
    ++visits_;
    for (; rank != kNoPeer && of(rank).visit <= earlier; rank = of(rank).awaited) of(rank).visit = visits_;
    if (rank == kNoPeer || of(rank).visit != visits_) continue;
    const Rank start = rank;
    while (of(rank).waits.front().optional.call == nullptr && (rank = of(rank).awaited) != start) {
    }
    if (const Origin& optional = of(rank).waits.front().optional; optional.call != nullptr) crossing_ = optional;
    for (OfRank& each : ranks_) each = {};
    behind_.clear();
    logged_ = 0;
    return;
  }
}

} // namespace headroom
