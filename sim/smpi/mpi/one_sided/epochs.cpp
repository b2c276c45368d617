// The calls that open and close epochs. The core has checked that the window's epochs allow each, and says when it
// returns. What is left here is to carry out deferred accesses, and to let their time pass.
//
// The core grants a lock at the complete event, so no other rank may run between the wait and the return.
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "window.hpp"

namespace headroom::smpi {
namespace {

int complete_after_transfers(MPI_Win win, int target) {
  window_of(win).pass_time();
  return window_of(win).complete_accesses(target);
}

/// A rank that has been woken for the lock runs first, so that its last holder does not take it again.
int wait_for_lock() {
  constexpr double kRequestSeconds = 1e-9;
  me().sleep_for(kRequestSeconds);
  return me().wait_for_call();
}

} // namespace

int Win_fence(int /*assert*/, MPI_Win win) {
  if (const int error = me().wait_for_call(); error != MPI_SUCCESS) return error;
  window_of(win).catch_up();
  window_of(win).pass_time();
  return MPI_SUCCESS;
}

int Win_post(MPI_Group /*group*/, int /*assert*/, MPI_Win /*win*/) { return MPI_SUCCESS; }
int Win_start(MPI_Group /*group*/, int /*assert*/, MPI_Win /*win*/) { return me().wait_for_call(); }
int Win_complete(MPI_Win win) { return complete_after_transfers(win, MPI_PROC_NULL); }
int Win_wait(MPI_Win /*win*/) { return me().wait_for_call(); }

int Win_test(MPI_Win /*win*/, int* flag) {
  *flag = static_cast<int>(me().is_call_satisfied());
  return *flag != 0 ? MPI_SUCCESS : me().pause_after_poll();
}

int Win_lock(int lock_type, int /*rank*/, int /*assert*/, MPI_Win /*win*/) {
  return lock_type == MPI_LOCK_SHARED || lock_type == MPI_LOCK_EXCLUSIVE ? wait_for_lock() : MPI_ERR_LOCKTYPE;
}

int Win_lock_all(int /*assert*/, MPI_Win /*win*/) { return wait_for_lock(); }
int Win_unlock(int rank, MPI_Win win) { return complete_after_transfers(win, rank); }
int Win_unlock_all(MPI_Win win) { return complete_after_transfers(win, MPI_PROC_NULL); }

int Win_flush(int rank, MPI_Win win) {
  const bool is_locked = rank == MPI_PROC_NULL || Epochs::has_lock_on(window_of(win).record(), rank);
  return is_locked ? complete_after_transfers(win, rank) : MPI_ERR_RMA_SYNC;
}

int Win_flush_all(MPI_Win win) {
  return Epochs::is_passive(window_of(win).record()) ? complete_after_transfers(win, MPI_PROC_NULL) : MPI_ERR_RMA_SYNC;
}

int Win_flush_local(int rank, MPI_Win win) { return Win_flush(rank, win); }
int Win_flush_local_all(MPI_Win win) { return Win_flush_all(win); }

// A rank that spins on shared memory must let the one that it waits for run.
int Win_sync(MPI_Win /*win*/) { return me().pause_after_poll(); }

} // namespace headroom::smpi
