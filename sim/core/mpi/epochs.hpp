// The epochs of one-sided communication: who may access which target of a window, and who waits for whom.
#pragma once

#include "collectives.hpp"

#include <optional>
#include <vector>

namespace headroom {

/// `window` is always the calling rank's record, and a target is a rank of the window.
///
/// An epoch is opened when its call is entered. A library may return from that call before the target is accessible;
/// the wait then falls to the call that closes or flushes the epoch. A lock is granted when a call that needs it
/// completes, so the order of the events decides between ranks that contend.
class Epochs {
 public:
  Epochs(const Machine& machine, Notifications& notifications);

  /// Whether the epochs that the rank has open allow this call. If not, it is MPI_ERR_RMA_SYNC.
  [[nodiscard]] static bool allows(const Event& event, const ObjectRecord& window);
  /// Whether the rank has an open epoch other than a fence's.
  [[nodiscard]] static bool has_open_epoch(const ObjectRecord& window);
  [[nodiscard]] static bool has_lock_on(const ObjectRecord& window, Rank target);
  /// Whether the rank has an epoch in which it may issue operations on the target.
  [[nodiscard]] static bool has_epoch_on(const ObjectRecord& window, Rank target);
  /// Whether such an operation can take effect now.
  [[nodiscard]] static bool is_accessible(const ObjectRecord& window, Rank target);
  /// The fence that the rank has left before all had entered it, if that is still so.
  [[nodiscard]] static CollectiveOpPtr open_fence(const ObjectRecord& window);

  void enter(const Event& event, const ObjectRecord& window, const CollectiveMember& fence);
  void complete(const Event& event, const ObjectRecord& window);
  /// The window's handle is being freed.
  void forget(const ObjectRecord& window);

  /// The ranks of MPI_COMM_WORLD that keep a call with the rule Targets or Origins from returning, up to `most`.
  [[nodiscard]] static std::vector<Rank> awaited_by(const Event& event, const ObjectRecord& window, std::size_t most);
  /// Whether the rank has asked for any lock on the window.
  [[nodiscard]] static bool is_passive(const ObjectRecord& window);

  /// Call this when a rank enters a call that can wait for other ranks.
  void note_waiting_call(Rank rank) {
    waited_under_lock_ = waited_under_lock_ || locks_held_[static_cast<std::size_t>(rank)] > 0;
  }
  /// Whether the run could take another course if its locks were granted in another order.
  [[nodiscard]] bool lock_order_matters() const { return waited_under_lock_ && saw_exclusive_lock_; }

 private:
  void post(const Event& event, const ObjectRecord& window);
  void end_access(const ObjectRecord& window);
  void grant_locks(const Event& event, const ObjectRecord& window);
  void unlock(const ObjectRecord& window, Rank target);

  Notifications& notifications_;
  std::vector<int> locks_held_; ///< By rank, over all its windows.
  bool waited_under_lock_ = false;
  bool saw_exclusive_lock_ = false;
};

} // namespace headroom
