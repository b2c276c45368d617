// The functions of MPICH's library, as a program that was built with it calls them.
#pragma once

#include <span>
#include <string_view>

namespace headroom::smpi::mpich {

/// Whether MPICH's library is where a program would find a symbol of this name.
inline bool is_mpi_name(std::string_view name) {
  if (name.starts_with('P')) name.remove_prefix(1);
  return name.starts_with("MPI_") || name.starts_with("MPIX_") || name.starts_with("MPII_") ||
         name.starts_with("MPIR_");
}

/// For a function that the layer lacks: null if it is optional, or else one that ends the run and names it.
const void* entry(std::string_view name, bool optional);

struct Entry {
  template <class Function>
  Entry(std::string_view its_name, Function* its_function)
      : name(its_name), function(reinterpret_cast<const void*>(its_function)) {}

  std::string_view name;
  const void* function;
};
/// One for each call of the call table that can be simulated.
std::span<const Entry> generated_entries();
/// Those through which MPICH's Fortran and C++ bindings say how to call the program's callbacks.
std::span<const Entry> callback_entries();

} // namespace headroom::smpi::mpich
