// The epochs of one-sided communication. SMPI's locks do not exclude, and it cannot test an epoch.
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <algorithm>
#include <numeric>

namespace headroom::smpi {
namespace {

bool is_passive(const Window::Epochs& epochs) { return epochs.lock_on_all || !epochs.locks.empty(); }

/// The ranks of a group in a window's, sorted. Nothing if one is no member.
std::optional<std::vector<int>> ranks_in(const Window& window, MPI_Group group) {
  int size = 0;
  PMPI_Group_size(group, &size);
  std::vector<int> in_group(static_cast<std::size_t>(size));
  std::iota(in_group.begin(), in_group.end(), 0);
  std::vector<int> ranks(in_group.size());
  if (size > 0) PMPI_Group_translate_ranks(group, size, in_group.data(), me().world_group(), ranks.data());
  const std::vector<Rank>& members = window.group->ranks;
  for (int& rank : ranks) {
    rank = static_cast<int>(std::ranges::find(members, rank) - members.begin());
    if (rank == std::ssize(members)) return std::nullopt;
  }
  std::ranges::sort(ranks);
  return ranks;
}

template <class IsFree> int wait_for_lock(WindowTeam& team, IsFree is_free) {
  return me().wait_until([&] {
    if (!is_free()) team.waiting.push_back(me().rank);
    return is_free();
  });
}

int release(Window& window) {
  for (const Rank rank : std::exchange(window.team->waiting, {})) run().wake(rank);
  return window.pass_time();
}

bool ends_exposure(Window& window) {
  int& completions = window.member(window.rank).completions;
  if (completions < *window.epochs.posted) return false;
  completions -= *std::exchange(window.epochs.posted, {});
  return true;
}

void count_lock(const Window& window, int rank, int type, int change) {
  if (type == MPI_LOCK_SHARED) window.member(rank).shared_locks += change;
  if (type != MPI_LOCK_EXCLUSIVE) return;
  window.member(rank).is_locked = change > 0;
  window.team->exclusive_locks += change;
}

} // namespace

int Win_fence(int assert, MPI_Win win) {
  Window& window = window_of(win);
  if (is_passive(window.epochs) || window.epochs.started || window.epochs.posted) return MPI_ERR_RMA_SYNC;
  window.epochs.fenced = (assert& MPI_MODE_NOSUCCEED) == 0;
  const int error = me().wait_for_call();
  return error != MPI_SUCCESS ? error : window.pass_time();
}

int Win_post(MPI_Group group, int /*assert*/, MPI_Win win) {
  Window& window = window_of(win);
  const auto origins = ranks_in(window, group);
  if (!origins || window.epochs.posted) return origins ? MPI_ERR_RMA_SYNC : MPI_ERR_GROUP;
  window.epochs.posted = static_cast<int>(origins->size());
  for (const int origin : *origins) {
    ++window.member(origin).posts[window.rank];
    run().wake(window.world_rank(origin));
  }
  return MPI_SUCCESS;
}

int Win_start(MPI_Group group, int /*assert*/, MPI_Win win) {
  Window& window = window_of(win);
  if (window.epochs.started || is_passive(window.epochs)) return MPI_ERR_RMA_SYNC;
  window.epochs.started = ranks_in(window, group);
  if (!window.epochs.started) return MPI_ERR_GROUP;
  for (const int target : *window.epochs.started) {
    int& posts = window.member(window.rank).posts[target];
    if (const int error = me().wait_until([&] { return posts > 0; }); error != MPI_SUCCESS) return error;
    --posts;
  }
  return MPI_SUCCESS;
}

int Win_complete(MPI_Win win) {
  Window& window = window_of(win);
  const auto targets = std::exchange(window.epochs.started, {});
  if (!targets) return MPI_ERR_RMA_SYNC;
  window.pass_time();
  for (const int target : *targets) {
    ++window.member(target).completions;
    run().wake(window.world_rank(target));
  }
  return MPI_SUCCESS;
}

int Win_wait(MPI_Win win) {
  Window& window = window_of(win);
  return window.epochs.posted ? me().wait_until([&] { return ends_exposure(window); }) : MPI_ERR_RMA_SYNC;
}

int Win_test(MPI_Win win, int* flag) {
  if (!window_of(win).epochs.posted) return MPI_ERR_RMA_SYNC;
  *flag = static_cast<int>(ends_exposure(window_of(win)));
  return *flag != 0 ? MPI_SUCCESS : me().pause_after_poll();
}

int Win_lock(int lock_type, int rank, int assert, MPI_Win win) {
  Window& window = window_of(win);
  if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE) return MPI_ERR_LOCKTYPE;
  if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
  if (window.epochs.has_lock(rank) || window.epochs.started) return MPI_ERR_RMA_SYNC;
  if ((assert& MPI_MODE_NOCHECK) != 0) lock_type = 0;
  WindowTeam& team = *window.team;
  const WindowTeam::Member& target = window.member(rank);
  const int error = wait_for_lock(team, [&] {
    const bool is_shared = target.shared_locks + team.locks_on_all > 0;
    return lock_type == 0 || (!target.is_locked && (lock_type == MPI_LOCK_SHARED || !is_shared));
  });
  if (error == MPI_SUCCESS) count_lock(window, rank, window.epochs.locks[rank] = lock_type, 1);
  return error;
}

int Win_unlock(int rank, MPI_Win win) {
  Window& window = window_of(win);
  if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
  const auto lock = window.epochs.locks.extract(rank);
  if (!lock) return MPI_ERR_RMA_SYNC;
  count_lock(window, rank, lock.mapped(), -1);
  return release(window);
}

int Win_lock_all(int assert, MPI_Win win) {
  Window& window = window_of(win);
  if (is_passive(window.epochs) || window.epochs.started) return MPI_ERR_RMA_SYNC;
  const int locks = (assert& MPI_MODE_NOCHECK) != 0 ? 0 : 1;
  const int error = wait_for_lock(*window.team, [&] { return locks == 0 || window.team->exclusive_locks == 0; });
  if (error == MPI_SUCCESS) window.team->locks_on_all += window.epochs.lock_on_all.emplace(locks);
  return error;
}

int Win_unlock_all(MPI_Win win) {
  Window& window = window_of(win);
  if (!window.epochs.lock_on_all) return MPI_ERR_RMA_SYNC;
  window.team->locks_on_all -= *std::exchange(window.epochs.lock_on_all, {});
  return release(window);
}

int Win_flush(int rank, MPI_Win win) {
  Window& window = window_of(win);
  return rank == MPI_PROC_NULL || window.epochs.has_lock(rank) ? window.pass_time() : MPI_ERR_RMA_SYNC;
}

int Win_flush_all(MPI_Win win) {
  return is_passive(window_of(win).epochs) ? window_of(win).pass_time() : MPI_ERR_RMA_SYNC;
}
int Win_flush_local(int rank, MPI_Win win) { return Win_flush(rank, win); }
int Win_flush_local_all(MPI_Win win) { return Win_flush_all(win); }

// A rank that spins on shared memory must let the one that it waits for run.
int Win_sync(MPI_Win /*win*/) { return me().pause_after_poll(); }

} // namespace headroom::smpi
