// The shared libraries that a program loads, and which of them each rank needs a copy of.
#pragma once

#include "elf_facts.hpp"
#include "supervisor.hpp"

namespace headroom::cli {

constexpr std::string_view kLayer = "libheadroom-smpi.so";

/// The C library of MPICH, or of one that shares its binary interface.
bool is_mpich(std::string_view name);
/// That of any real MPI.
bool is_real_mpi(std::string_view name);
/// MPICH's Fortran and C++ bindings, which stand on its C library.
bool is_binding(std::string_view name);

struct Library {
  std::string name; ///< As others ask for it.
  std::filesystem::path path;
  ElfFacts facts;
};

/// Those that keep a rank's state, each after those that it needs. Throws UserError if a library is missing.
std::vector<Library> private_libraries(const Library& program, Supervisor& supervisor);

} // namespace headroom::cli
