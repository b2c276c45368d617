#pragma once

#include "sim/smpi/mpi/callbacks.hpp"

namespace headroom::smpi::fortran {

/// Calls a program's Fortran procedures, which take every argument by address.
const CallbackBinder& callback_binder();

} // namespace headroom::smpi::fortran
