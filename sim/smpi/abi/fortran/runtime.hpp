// gfortran's run-time library has one table of units and one random generator. So each rank that uses
// either gets a copy of the library, and the layer passes those calls on to it.
#pragma once

namespace headroom::smpi::fortran {

/// Gives the library the job's arguments.
void set_command_line();
/// Closes the units of all ranks, as the end of a process would.
void close_units();

} // namespace headroom::smpi::fortran
