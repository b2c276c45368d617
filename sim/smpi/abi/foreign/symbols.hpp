#pragma once

#include <algorithm>
#include <string_view>

namespace headroom::smpi {

/// Whether a real MPI's C library is where a program would find a symbol of this name.
inline bool is_mpi_name(std::string_view name) {
  if (name.starts_with("PMPI")) name.remove_prefix(1);
  const auto prefixes = {"MPI_", "MPIX_", "MPII_", "MPIR_", "OMPI_", "ompi_", "ompix_", "opal_", "mpi_fortran_"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

} // namespace headroom::smpi
