// The INTEGERs that stand for one rank's handles in Fortran.
#pragma once

#include "models/api/call.hpp"

#include <mpi.h>

#include <optional>

namespace headroom::smpi::fortran {

/// Nothing for a number that was never given out, or whose object has been freed in either language.
std::optional<void*> object_of(Kind kind, MPI_Fint number);
void* null_of(Kind kind);
/// An object keeps its number for as long as it lives.
MPI_Fint number_of(Kind kind, void* object);
/// Lets the number be used again, if the program has no handle left on its object.
void recycle(Kind kind, MPI_Fint number);

} // namespace headroom::smpi::fortran
