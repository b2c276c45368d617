// What the generated wrappers need to hand a call to SMPI.
#pragma once

#include <mpi.h>

namespace headroom::smpi {

/// SMPI's communicator behind one of the program's.
MPI_Comm native(MPI_Comm comm);
template <class Argument> Argument native(Argument argument) { return argument; }

/// Ends the run, naming the present call and its line.
[[noreturn]] int unsupported();

void before_forwarding();
int after_forwarding(int code);

template <class Forward> int forwarded(Forward forward) {
  before_forwarding();
  return after_forwarding(forward());
}

} // namespace headroom::smpi
