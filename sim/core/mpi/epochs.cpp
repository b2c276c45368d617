#include "epochs.hpp"

#include "sim/core/support/invariant.hpp"

#include <boost/container/flat_set.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace headroom {

struct WindowEpochs {
  using Members = boost::container::flat_set<Rank>;
  static constexpr Rank kAllTargets = -1; ///< The target of MPI_Win_lock_all.

  struct Lock {
    bool is_exclusive = false;
    bool is_checked = true; ///< False under MPI_MODE_NOCHECK, and where a trace lacks the type: it excludes nobody.
    bool is_granted = false;
  };

  struct Member {
    // As an origin.
    std::optional<Members> targets; ///< Of its MPI_Win_start.
    Members unposted;               ///< Those of them whose MPI_Win_post is still to come.
    std::map<Rank, int> posts;      ///< By target: exposure epochs that it has yet to start.
    std::map<Rank, Lock> locks;     ///< By target.
    std::uint64_t ticket = 0;       ///< Its key in `contenders`, or 0.
    bool is_fenced = false;
    CollectiveOpPtr fence; ///< Its last one.
    // As a target.
    std::optional<Members> origins; ///< Of its MPI_Win_post, without those that have completed.
    Members holders;                ///< Of locks on it.
    bool is_locked_exclusively = false;
  };

  Member& operator[](Rank member) { return members[static_cast<std::size_t>(member)]; }

  std::vector<Member> members;
  std::unordered_map<Rank, Rank> member_of; ///< By rank of MPI_COMM_WORLD.
  std::set<Rank> holders_of_all;
  std::set<Rank> exclusive_targets;
  /// The members that have asked for a lock and not got it, by ticket. They are woken oldest first, so none starves.
  std::map<std::uint64_t, Rank> contenders;
  std::uint64_t tickets = 0;
};

namespace {

using Epoch = Call::Epoch;
constexpr Rank kAllTargets = WindowEpochs::kAllTargets;

WindowEpochs& epochs_of(const ObjectRecord& window) {
  std::shared_ptr<WindowEpochs>& epochs = window.membership.context->epochs;
  if (epochs) return *epochs;
  epochs = std::make_shared<WindowEpochs>();
  epochs->members.resize(window.group->ranks.size() + window.group->remote.size());
  for (Rank member = 0; const Rank rank : window.group->ranks) epochs->member_of[rank] = member++;
  return *epochs;
}

WindowEpochs::Member& own_epochs(const ObjectRecord& window) { return epochs_of(window)[window.membership.member]; }

Rank world_rank_in(const ObjectRecord& window, Rank member) {
  return window.group->ranks[static_cast<std::size_t>(member)];
}

/// The group of MPI_Win_post or MPI_Win_start. Nothing if one of its ranks is no member of the window.
std::optional<WindowEpochs::Members> group_in(const ObjectRecord& window, const Event& event) {
  const auto& member_of = epochs_of(window).member_of;
  std::vector<Rank> members;
  for (const std::int64_t rank : view::group(event)) {
    const auto member = member_of.find(static_cast<Rank>(rank));
    if (member == member_of.end()) return std::nullopt;
    members.push_back(member->second);
  }
  return WindowEpochs::Members(members.begin(), members.end());
}

/// The key in `Member::locks` of the lock that a call opens or closes.
std::optional<Rank> lock_target_of(const Event& event) {
  if (event.call->epoch == Epoch::LockAll) return kAllTargets;
  return event.call->epoch == Epoch::Lock && event.send.peer != kNoPeer ? std::optional(event.send.peer) : std::nullopt;
}

/// Adds the members whose locks conflict with this one, up to `most` in all.
void add_conflicts(WindowEpochs& epochs, Rank target, const WindowEpochs::Lock& lock, std::size_t most,
                   std::vector<Rank>& found) {
  if (lock.is_granted || !lock.is_checked) return;
  const auto add = [&](const auto& holders) {
    for (auto holder = holders.begin(); holder != holders.end() && found.size() < most; ++holder)
      found.push_back(*holder);
  };
  if (target == kAllTargets) {
    for (auto locked = epochs.exclusive_targets.begin();
         locked != epochs.exclusive_targets.end() && found.size() < most; ++locked)
      add(epochs[*locked].holders);
  } else if (lock.is_exclusive || epochs[target].is_locked_exclusively) {
    add(epochs[target].holders);
    if (lock.is_exclusive) add(epochs.holders_of_all);
  }
}

/// A call with a target needs the lock on that one. One without, such as MPI_Win_flush_all, needs every lock.
bool needs_lock(const Event& event, Rank target) { return event.send.peer == kNoPeer || event.send.peer == target; }

} // namespace

Epochs::Epochs(const Machine& machine, Notifications& notifications)
    : notifications_(notifications), locks_held_(machine.node_of.size()) {}

bool Epochs::allows(const Event& event, const ObjectRecord& window) {
  const Call& call = *event.call;
  const WindowEpochs::Member& own = own_epochs(window);
  // A trace without the mode also lacks MPI_Win_wait, so its exposure epochs never end.
  const bool is_exposed = own.origins && view::EpochMode::of(event).is_known;
  if (call.form == Form::Fence) return !own.targets && own.locks.empty() && !is_exposed;

  const bool opens = call.action == Action::OpenEpoch;
  switch (call.epoch) {
    case Epoch::Exposure: return opens ? !is_exposed && group_in(window, event) : own.origins.has_value();
    case Epoch::Access:
      return opens ? !own.targets && own.locks.empty() && group_in(window, event) : own.targets.has_value();
    case Epoch::LockAll: return opens ? !own.targets && own.locks.empty() : own.locks.contains(kAllTargets);
    case Epoch::Lock:
      if (event.send.peer == kNoPeer) return true;
      return opens ? !own.targets && !own.locks.contains(kAllTargets) && !own.locks.contains(event.send.peer)
                   : own.locks.contains(event.send.peer);
    case Epoch::None: break;
  }
  return true;
}

bool Epochs::has_open_epoch(const ObjectRecord& window) {
  if (!window.membership.context->epochs) return false;
  const WindowEpochs::Member& own = own_epochs(window);
  return own.targets || own.origins || !own.locks.empty();
}

bool Epochs::has_lock_on(const ObjectRecord& window, Rank target) {
  const auto& locks = own_epochs(window).locks;
  return locks.contains(kAllTargets) || locks.contains(target);
}

bool Epochs::has_epoch_on(const ObjectRecord& window, Rank target) {
  const WindowEpochs::Member& own = own_epochs(window);
  return own.is_fenced || has_lock_on(window, target) || (own.targets && own.targets->contains(target));
}

bool Epochs::is_passive(const ObjectRecord& window) { return !own_epochs(window).locks.empty(); }

bool Epochs::is_accessible(const ObjectRecord& window, Rank target) {
  const WindowEpochs::Member& own = own_epochs(window);
  if (const auto lock = own.locks.find(target); lock != own.locks.end()) return lock->second.is_granted;
  return !own.unposted.contains(target) && !open_fence(window);
}

CollectiveOpPtr Epochs::open_fence(const ObjectRecord& window) {
  const WindowEpochs::Member& own = own_epochs(window);
  return own.fence && !own.fence->done && !own.targets && own.locks.empty() ? own.fence : nullptr;
}

void Epochs::enter(const Event& event, const ObjectRecord& window, const CollectiveMember& fence) {
  WindowEpochs::Member& own = own_epochs(window);
  const auto mode = view::EpochMode::of(event);
  if (event.call->form == Form::Fence) {
    own.is_fenced = !mode.no_succeed;
    own.fence = fence.operation;
  }
  if (event.call->action != Action::OpenEpoch) return;

  if (const auto target = lock_target_of(event)) {
    own.locks[*target] = {mode.is_exclusive, mode.is_known && !mode.no_check};
    WindowEpochs& epochs = epochs_of(window);
    if (own.ticket == 0) epochs.contenders[own.ticket = ++epochs.tickets] = window.membership.member;
    saw_exclusive_lock_ = saw_exclusive_lock_ || (mode.is_exclusive && !mode.no_check);
  } else if (event.call->epoch == Epoch::Access) {
    own.targets = group_in(window, event).value_or(WindowEpochs::Members{});
    for (const Rank target : *own.targets)
      if (int& posts = own.posts[target]; posts > 0)
        --posts;
      else
        own.unposted.insert(target);
  }
}

void Epochs::complete(const Event& event, const ObjectRecord& window) {
  const Call& call = *event.call;
  const bool opens = call.action == Action::OpenEpoch;
  const std::optional<Rank> locked = lock_target_of(event);
  // An opening call that failed leaves no epoch, as if it had been closed. Any other failed call has no effect.
  if (event.failed && !opens) return;
  const bool closes = event.failed || !opens;

  if (call.epoch == Epoch::Exposure) {
    if (closes)
      own_epochs(window).origins.reset();
    else
      post(event, window);
  } else if (call.epoch == Epoch::Access && closes) {
    end_access(window);
  } else if (locked && closes) {
    unlock(window, *locked);
  } else if (call.waits_for == Call::Wait::Targets) {
    grant_locks(event, window);
  }
}

void Epochs::forget(const ObjectRecord& window) {
  if (!window.membership.context->epochs) return;
  const auto& locks = own_epochs(window).locks;
  while (!locks.empty()) unlock(window, locks.begin()->first);
}

void Epochs::post(const Event& event, const ObjectRecord& window) {
  WindowEpochs& epochs = epochs_of(window);
  const Rank target = window.membership.member;
  const auto& origins = epochs[target].origins = group_in(window, event).value_or(WindowEpochs::Members{});
  for (const Rank origin : *origins) {
    if (epochs[origin].unposted.erase(target) == 0) ++epochs[origin].posts[target];
    notifications_.woken.push_back(world_rank_in(window, origin));
  }
}

void Epochs::end_access(const ObjectRecord& window) {
  WindowEpochs& epochs = epochs_of(window);
  WindowEpochs::Member& own = own_epochs(window);
  for (const Rank target : std::exchange(own.targets, {}).value_or(WindowEpochs::Members{})) {
    if (auto& origins = epochs[target].origins) origins->erase(window.membership.member);
    notifications_.woken.push_back(world_rank_in(window, target));
  }
  own.unposted.clear();
}

void Epochs::grant_locks(const Event& event, const ObjectRecord& window) {
  WindowEpochs& epochs = epochs_of(window);
  const Rank member = window.membership.member;
  if (epochs[member].ticket == 0) return;

  bool has_all = true;
  for (auto& [target, lock] : epochs[member].locks) {
    if (lock.is_granted) continue;
    std::vector<Rank> conflicts;
    add_conflicts(epochs, target, lock, 1, conflicts);
    lock.is_granted = conflicts.empty() && needs_lock(event, target);
    has_all = has_all && lock.is_granted;
    if (!lock.is_granted || !lock.is_checked) continue;

    ++locks_held_[static_cast<std::size_t>(window.rank)];
    if (target == kAllTargets) {
      epochs.holders_of_all.insert(member);
      continue;
    }
    epochs[target].holders.insert(member);
    epochs[target].is_locked_exclusively = lock.is_exclusive;
    if (lock.is_exclusive) epochs.exclusive_targets.insert(target);
  }
  if (has_all) epochs.contenders.erase(std::exchange(epochs[member].ticket, 0));
}

void Epochs::unlock(const ObjectRecord& window, Rank target) {
  WindowEpochs& epochs = epochs_of(window);
  const Rank member = window.membership.member;
  auto& locks = epochs[member].locks;
  const auto lock = locks.extract(target);
  if (epochs[member].ticket != 0 &&
      std::ranges::all_of(locks, [](const auto& other) { return other.second.is_granted; }))
    epochs.contenders.erase(std::exchange(epochs[member].ticket, 0));
  if (!lock || !lock.mapped().is_granted || !lock.mapped().is_checked) return;

  --locks_held_[static_cast<std::size_t>(window.rank)];
  if (target == kAllTargets) {
    epochs.holders_of_all.erase(member);
  } else {
    HEADROOM_INVARIANT(!lock.mapped().is_exclusive || epochs[target].holders.size() == 1,
                       "an exclusive lock has one holder");
    epochs[target].holders.erase(member);
    epochs[target].is_locked_exclusively = false;
    epochs.exclusive_targets.erase(target);
  }
  for (const auto& [ticket, contender] : epochs.contenders)
    notifications_.woken.push_back(world_rank_in(window, contender));
}

std::vector<Rank> Epochs::awaited_by(const Event& event, const ObjectRecord& window, std::size_t most) {
  WindowEpochs& epochs = epochs_of(window);
  const WindowEpochs::Member& own = own_epochs(window);
  std::vector<Rank> members;
  const auto add = [&](const WindowEpochs::Members& some) {
    members.assign(some.begin(), some.begin() + static_cast<std::ptrdiff_t>(std::min(most, some.size())));
  };
  if (event.call->waits_for == Call::Wait::Origins) {
    if (own.origins) add(*own.origins);
  } else if (event.call->epoch == Epoch::Access) {
    add(own.unposted);
  } else if (event.call->action == Action::OneSided && own.unposted.contains(event.send.peer)) {
    members = {event.send.peer};
  } else if (const auto fence = event.call->action == Action::OneSided ? open_fence(window) : nullptr) {
    members = {static_cast<Rank>(fence->prefix)};
  } else if (own.ticket != 0) {
    for (const auto& [target, lock] : own.locks)
      if (needs_lock(event, target)) add_conflicts(epochs, target, lock, most, members);
  }
  for (Rank& member : members) member = world_rank_in(window, member);
  return members;
}

} // namespace headroom
