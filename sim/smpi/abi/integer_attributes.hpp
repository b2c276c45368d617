// Attributes between the languages: one that Fortran sets is an integer, and to C it is the address of that integer.
#pragma once

#include "models/api/call.hpp"

#include <mpi.h>

namespace headroom::smpi {

void* integer_attribute(MPI_Aint value);
bool is_integer_attribute(const void* value);
MPI_Aint attribute_value(const void* value);
/// C gets the address of a predefined attribute, and Fortran its value.
MPI_Aint attribute_value(Kind owner, int keyval, void* value);

} // namespace headroom::smpi
