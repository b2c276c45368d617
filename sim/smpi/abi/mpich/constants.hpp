// The values that differ between MPICH's mpi.h and the layer's.
#pragma once

#include "models/api/call.hpp"

#include <mpi.h>

#include <cstdint>

namespace headroom::smpi::mpich {

/// The named constants that an integer can hold. The call table has these words after a `/`.
// NOLINTBEGIN(readability-identifier-naming)
enum class Meaning : std::uint8_t {
  number, ///< MPI_UNDEFINED
  rank,
  tag,
  error,
  keyval,
  assertion,
  lock,
  order,
  distribution,
  block,
  type_class,
  combiner,
  comparison,
  flavor,
  memory_model,
};
// NOLINTEND(readability-identifier-naming)

int from_mpich(Meaning meaning, int value);
int to_mpich(Meaning meaning, int value);
/// MPICH gives each predefined key a second value, with which a query returns the integer and not its address.
bool is_fortran_key(int keyval);

/// A handle of MPICH's is an int. Apart from the constants, it is the layer's Fortran handle with a mark.
MPI_Fint fortran_number(Kind kind, int handle);
int handle_of(Kind kind, void* object);
/// The error handler of MPICH's C++ bindings, which throw the exceptions themselves.
constexpr int kThrowExceptions = 0x54000002;
void* throwing_handler();

struct Status {
  int count;
  int cancelled;
  int source;
  int tag;
  int error;
};
MPI_Status from_mpich(const Status& status);
/// Changes only the fields in which `status` means something else.
void update(Status& place, const MPI_Status& status);

} // namespace headroom::smpi::mpich
