// MPI_Comm_idup fails when the last member enters it. Each member learns of that from its request.
#pragma once

#include "sim/core/mpi/collectives.hpp"

namespace headroom::smpi {

struct Duplication {
  CollectiveOpPtr operation;
  Handle made = kNoHandle;
  int error = 0;
};

/// The duplication of the calling rank's present call.
std::shared_ptr<Duplication> present_duplication();
/// Gives the error to the calling rank's duplications that have just failed. False if there are none.
bool fail_duplications(int error);

} // namespace headroom::smpi
