// A window. All ranks live in one address space, so a one-sided call copies at once.
#pragma once

#include "sim/smpi/mpi/communicators/attributes.hpp"
#include "sim/smpi/runtime/shared_segments.hpp"
#include "sim/smpi/mpi/point_to_point/transport.hpp"

#include <map>

namespace headroom::smpi {

/// What the ranks of a window know of each other.
struct WindowTeam {
  struct Member {
    std::byte* base = nullptr;
    MPI_Aint size = 0;
    MPI_Aint disp_unit = 1;
    int shared_locks = 0;
    bool is_locked = false;     ///< Exclusively.
    int completions = 0;        ///< Of access epochs to it, that it has not waited for.
    std::map<int, int> posts{}; ///< Exposure epochs for it that it has not started, by their target.
  };

  std::vector<Member> members;
  std::size_t arrived = 0;
  int exclusive_locks = 0;
  int locks_on_all = 0;
  std::vector<Rank> waiting; ///< For a lock.
};

struct Window {
  /// What this rank may access at present.
  struct Epochs {
    bool fenced = false;
    std::optional<std::vector<int>> started{}; ///< The targets, sorted.
    std::optional<int> posted{};               ///< The number of origins.
    std::map<int, int> locks{};                ///< Their types, by target. 0 for one that was only asserted.
    std::optional<int> lock_on_all{};          ///< Likewise 0 or 1.

    [[nodiscard]] bool has_lock(int target) const { return lock_on_all || locks.contains(target); }
  };

  [[nodiscard]] WindowTeam::Member& member(int of) const { return team->members[static_cast<std::size_t>(of)]; }
  [[nodiscard]] Rank world_rank(int of) const { return group->ranks[static_cast<std::size_t>(of)]; }
  /// That of its transfers. This also lets other ranks run, for which the program may be polling.
  int pass_time();

  void* base = nullptr;
  MPI_Aint size = 0;
  int disp_unit = 1;
  int flavor = MPI_WIN_FLAVOR_CREATE;
  std::shared_ptr<Segment> segment{};
  std::shared_ptr<WindowTeam> team{};
  std::shared_ptr<const Group> group{};
  int rank = 0;
  Epochs epochs{};
  std::vector<Transport::Leg> legs{}; ///< Transfers whose time has yet to pass.
  Attributes attributes{};
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
  MPI_Info info = MPI_INFO_NULL;
  std::string name{};
};

Window& window_of(MPI_Win win);

} // namespace headroom::smpi
