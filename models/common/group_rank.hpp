// Where a process stands in the group of a communicator.
#pragma once

#include "models/api/objects.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

namespace headroom {

/// What MPI_Comm_rank and MPI_Comm_size answer.
struct RankAndSize {
  int rank = 0;
  int size = 0;
};

/// The widest groups are mostly in the order of MPI_COMM_WORLD, where a search would take the square of the ranks.
inline int rank_among(const std::vector<Rank>& members, Rank rank) {
  if (rank < std::ssize(members) && members[static_cast<std::size_t>(rank)] == rank) return rank;
  return static_cast<int>(std::ranges::find(members, rank) - members.begin());
}

/// Remembers each process's rank in a communicator, so that a group is not searched on every call.
class GroupRankCache {
 public:
  RankAndSize of(const Object& communicator) {
    const std::vector<Rank>& members = communicator.group->ranks;
    const auto size = static_cast<int>(members.size());
    // Object ids are reused, so the cached rank may be that of an earlier communicator.
    int& rank = ranks_[communicator.id];
    if (rank >= size || members[static_cast<std::size_t>(rank)] != communicator.rank)
      rank = rank_among(members, communicator.rank);
    return {rank, size};
  }

 private:
  ById<int> ranks_;
};

/// Whether the object is, or is a request on, an intracommunicator of one process. Libraries take short cuts there.
inline bool has_one_member(const Object& object) {
  return object.group != nullptr && object.group->ranks.size() == 1 && object.group->remote.empty();
}

} // namespace headroom
