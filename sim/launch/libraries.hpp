// The shared libraries that a program loads, and which of them each rank needs a copy of.
#pragma once

#include "elf_facts.hpp"
#include "sim/process/supervisor.hpp"

#include <map>

namespace headroom::launch {

constexpr std::string_view kSmpiLayer = "libheadroom-smpi.so";

/// A part of a real MPI library for which the layer stands in.
bool is_real_mpi(std::string_view name);
/// Fortran and C++ bindings that are loaded as they are, and call the layer.
bool is_binding(std::string_view name);
/// Libraries that all ranks share: they keep no state for a rank, or the SMPI layer keeps it for them.
bool is_runtime(std::string_view name);

using LibraryPaths = std::map<std::string, std::filesystem::path>;
/// The path of each library that `program` loads. The dynamic linker lists them as for ldd, and runs none of their
/// code.
LibraryPaths locate_all(const std::filesystem::path& program, process::Supervisor& supervisor);

/// The program, or a shared library.
struct ElfFile {
  std::string name; ///< As in DT_NEEDED. Empty for the program.
  std::filesystem::path path;
  ElfFacts facts;
};

/// The libraries that keep a rank's state, each after those that it needs. Throws UserError if one is missing.
std::vector<ElfFile> private_libraries(const ElfFile& program, std::vector<ElfFile> all);
/// `all` for that: what the program needs beside MPI and the languages' runtimes.
std::vector<ElfFile> dependencies_of(const ElfFile& program, process::Supervisor& supervisor);

} // namespace headroom::launch
