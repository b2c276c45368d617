// What an MPI_Session stands for.
#pragma once

#include <mpi.h>

namespace headroom::smpi {

struct Session {
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
  const char* thread_level = "MPI_THREAD_MULTIPLE";
};

/// The first MPI_Init or MPI_Session_init of a rank starts its library.
int start_library();

} // namespace headroom::smpi
