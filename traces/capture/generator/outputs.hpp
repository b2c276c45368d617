// The files that are generated from the call table.
#pragma once

#include "table.hpp"

#include <ostream>

namespace headroom::generator {

using Rows = std::vector<Row>;

/// One constant of type Call for each row.
void write_calls(const Rows& rows, std::ostream& out);
/// The declarations of the calls that sim/smpi implements.
void write_own_calls(const Rows& rows, std::ostream& out);
/// The declarations that SMPI's mpi.h lacks.
void write_added_calls(const Rows& rows, std::ostream& out);
/// The manual's table of calls.
void write_reference(const Rows& rows, std::ostream& out);
/// Each call of a live run with capture around it, in the layer's own types. Every binding ends in one of these.
void write_intercepted_declarations(const Rows& rows, std::ostream& out);
void write_intercepted_calls(const Rows& rows, std::ostream& out);
/// The MPI_* and PMPI_* functions of a live run, for a program of any binary interface.
void write_c_entries(const Rows& rows, std::ostream& out);
void write_converting_declarations(const Rows& rows, std::ostream& out);
void write_recorder_prototypes(const Rows& rows, std::ostream& out);
/// The Fortran bindings of a live run, and the interfaces that the two modules give them.
void write_fortran_bindings(const Rows& rows, std::ostream& out);
void write_mpi_interfaces(const Rows& rows, std::ostream& out);
void write_mpi_f08_interfaces(const Rows& rows, std::ostream& out);
/// The MPI_* and PMPI_* functions of the preloaded library, in C.
void write_entries(const Rows& rows, std::ostream& out);
/// What those call in a real job.
void write_recorder_wrappers(const Rows& rows, std::ostream& out);

/// The start of a wrapper's body: `given`, with each parameter in its role.
void write_given(const Row& row, std::ostream& out);
/// Whether the call takes a function of the program's. Its binding then says how to call that.
bool takes_callbacks(const Row& row);
/// Capture may put storage of its own in place of an ignored status.
bool is_replaced(const CallParameter& parameter);

} // namespace headroom::generator
