// Groups of processes.
#pragma once

#include "models/api/objects.hpp"

#include <mpi.h>

#include <memory>
#include <vector>

namespace headroom::smpi {

/// Ranks of MPI_COMM_WORLD. A communicator's group shares the core's list, so it costs nothing on many ranks.
using RankList = std::shared_ptr<const std::vector<Rank>>;

struct ProcessGroup {
  RankList members;
  int own_rank = MPI_UNDEFINED;
};

/// A new handle on the local group of a communicator, window or file, and one on the remote group.
MPI_Group new_local_group(const std::shared_ptr<const Group>& group, int own_rank);
MPI_Group new_remote_group(const std::shared_ptr<const Group>& group);

/// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare_members(const std::vector<Rank>& one, const std::vector<Rank>& other);

} // namespace headroom::smpi
