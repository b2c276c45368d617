// What the Fortran bindings and the Fortran modules must agree on.
#pragma once

#include "table.hpp"

#include <optional>

namespace headroom::generator::fortran {

/// The row with the parameters that Fortran has, or nothing for a call that only C has.
std::optional<Row> form_of(Row row);

/// Whether MPI uses its buffers after it has returned. One-sided calls and files move their data at once.
bool keeps_buffers(const Row& row);

struct HandleType {
  std::string type; ///< Its name in C and in mpi_f08.
};
std::optional<HandleType> handle_type(const CallParameter& parameter);

} // namespace headroom::generator::fortran
