#pragma once

#include <string_view>

namespace headroom::smpi::mpich {

/// Whether MPICH's library is where a program would find a symbol of this name.
inline bool is_mpi_name(std::string_view name) {
  if (name.starts_with('P')) name.remove_prefix(1);
  return name.starts_with("MPI_") || name.starts_with("MPIX_") || name.starts_with("MPII_") ||
         name.starts_with("MPIR_");
}

} // namespace headroom::smpi::mpich
