// What an MPI_Win stands for. Its epochs are the core's (sim/core/mpi/epochs.hpp).
#pragma once

#include "access.hpp"
#include "sim/smpi/mpi/communicators/attributes.hpp"
#include "sim/smpi/mpi/environment/info.hpp"
#include "sim/smpi/runtime/network.hpp"
#include "sim/smpi/runtime/shared_segments.hpp"

namespace headroom::smpi {

/// What the ranks of a window know of each other. They live in one address space, so an access is a plain copy.
struct WindowMemory {
  struct Exposed {
    std::byte* base = nullptr;
    MPI_Aint size = 0;
    int disp_unit = 1;
    std::shared_ptr<SharedSegment> segment{}; ///< Of a shared window: that of the rank's node.
  };

  std::vector<Exposed> of_rank;
  bool is_allocated = false;
  /// Accesses after a fence that their origin left before all ranks had entered it.
  std::vector<std::pair<CollectiveOpPtr, RemoteAccess>> after_fence;
};

struct Window {
  [[nodiscard]] WindowMemory::Exposed& exposed_by(int member) const {
    return memory->of_rank[static_cast<std::size_t>(member)];
  }
  [[nodiscard]] const ObjectRecord& record() const;

  /// Carries the access out, or keeps it until its target is accessible.
  void issue(RemoteAccess access);
  /// Carries out the accesses of any rank that were kept for a fence which all have entered by now.
  void catch_up();
  /// For a call that completes accesses: waits for their targets, and carries out those that were kept.
  /// `target` is MPI_PROC_NULL for all.
  int complete_accesses(int target);
  /// Lets the time of its transfers pass. Other ranks run meanwhile, for which the program may be polling.
  void pass_time();

  void* base = nullptr; ///< These four are its predefined attributes.
  MPI_Aint size = 0;
  int disp_unit = 1;
  int flavor = MPI_WIN_FLAVOR_CREATE;

  Handle handle = kNoHandle; ///< In the events.
  std::shared_ptr<WindowMemory> memory{};
  std::shared_ptr<const Group> group{};
  int rank = 0;
  std::vector<RemoteAccess> deferred{};   ///< Until a lock is granted, or a target has called MPI_Win_post.
  std::vector<BlockTransfer> transfers{}; ///< Those whose time has yet to pass.

  Attributes attributes{};
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
  Info hints{};
  std::string name{};
};

Window& window_of(MPI_Win win);

} // namespace headroom::smpi
