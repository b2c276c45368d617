#include "schedule.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t kBacklogBetweenChecks = 1 << 14;

/// The program would have gone on, although perhaps another way, had this call come out otherwise.
bool leaves_a_choice(const Event& event) {
  return event.call->timing == Timing::Polling || event.call->form == Form::Any;
}

} // namespace

Schedule::Schedule(const Profile& profile, const Machine& machine, SiteResolver resolve)
    : judge_(profile, machine, std::move(resolve), false), backlogs_(machine.node_of.size()),
      next_check_(kBacklogBetweenChecks) {}

void Schedule::feed(const Event& event) {
  if (over_ || judge_.is_out(event.rank)) return;
  read_tag_bound_ = read_tag_bound_ || event.call->action == Action::ReadTagBound;
  saw_wildcard_ =
      saw_wildcard_ || event.receive.peer == kAnySource || (event.flag && event.call->action != Action::Construct);
  if (!holds(event.rank) && judge_.admits(event)) {
    process(event);
    drain();
    return;
  }
  reordered_ = true;
  backlogs_[static_cast<std::size_t>(event.rank)].push_back({++places_, StoredEvent(event)});
  if (++held_ < next_check_) return;
  while (is_stuck() && unblock()) {
  }
  next_check_ = held_ + std::max(kBacklogBetweenChecks, backlogs_.size());
}

void Schedule::choose(const Notifications::Choice& choice) {
  if (!over_) judge_.state().messaging.choose(choice);
}

void Schedule::process(const Event& event) {
  judge_.process(event);
  over_ = judge_.is_over();
}

void Schedule::drain() {
  Notifications& notifications = judge_.state().notifications;
  if (held_ == 0 && turns_.empty()) return notifications.clear();
  for (;;) {
    for (const Rank rank : notifications.woken)
      if (holds(rank)) turns_.emplace(backlogs_[static_cast<std::size_t>(rank)].front().place, rank);
    notifications.clear();
    if (turns_.empty() || over_) return;
    const auto [place, rank] = turns_.top();
    turns_.pop();
    const auto& backlog = backlogs_[static_cast<std::size_t>(rank)];
    if (!backlog.empty() && backlog.front().place == place &&
        (judge_.is_out(rank) || judge_.admits(*backlog.front().event)))
      release_first(rank);
  }
}

void Schedule::release_first(Rank rank) {
  auto& backlog = backlogs_[static_cast<std::size_t>(rank)];
  if (!judge_.is_out(rank)) process(*backlog.front().event);
  backlog.pop_front();
  --held_;
  judge_.state().notifications.woken.push_back(rank);
}

bool Schedule::is_stuck() const {
  for (Rank rank = 0; rank < std::ssize(backlogs_); ++rank) {
    if (!holds(rank) && !judge_.is_out(rank) && !judge_.state().activities[rank].finalizing) return false;
  }
  return !over_;
}

bool Schedule::unblock() {
  if (over_ || held_ == 0) return false;
  if (!judge_.is_dying() && (force_a_poll() || judge_.look_past_deadlock())) {
    drain();
    return true;
  }
  over_ = true;
  return false;
}

bool Schedule::force_a_poll() {
  for (Rank rank = 0; rank < std::ssize(backlogs_); ++rank) {
    if (!holds(rank)) continue;
    const Event& next = *backlogs_[static_cast<std::size_t>(rank)].front().event;
    if (next.phase != Phase::Complete || !leaves_a_choice(next)) continue;
    judge_.could_differ(fmt::format("{} would have come out otherwise under this library, and the program hangs if it "
                                    "insists on that result",
                                    next.call->name));
    release_first(rank);
    return true;
  }
  return false;
}

Ending Schedule::wind_up(Ending ending) {
  // Where the events merely stop, a held rank may have been about to be set free.
  const bool whole = ending.type == Ending::Type::Finished || ending.type == Ending::Type::Deadlock;
  while ((whole || is_stuck()) && unblock()) {
  }
  if (whole && held_ > 0 && !judge_.is_over()) ending.type = Ending::Type::Deadlock;
  return ending;
}

Verdict Schedule::conclude(Ending ending, const ProfileState& standing, const Judge& hindsight) {
  if (read_tag_bound_)
    judge_.could_differ("the program reads MPI_TAG_UB, and may choose other tags under this library");
  Verdict verdict = judge_.conclude(std::move(ending), standing, &hindsight);

  if (reordered_ && saw_wildcard_)
    verdict.could_differ.emplace_back(
        "this library holds senders back, so a receive from any source may match otherwise");
  else if (reordered_ && !verdict.findings.empty() && verdict.findings.front().certainty == Certainty::Timing)
    verdict.could_differ.emplace_back("this library holds senders back, so the ranks may drift apart otherwise");
  return verdict;
}

} // namespace headroom
