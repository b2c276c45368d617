// Gives each rank its own copy of the program and of the libraries that keep a rank's state, and runs it.
#pragma once

#include "clones.hpp"
#include "sim/smpi/job.hpp"

#include <initializer_list>

namespace headroom::smpi::loader {

Mappings mappings_for(const Job& job);

/// Once, before the ranks start. Throws std::runtime_error with the reason why the program cannot run.
void prepare(const Job& job);
/// Loads the calling rank's copies, and runs the program to its end.
void run_rank();
/// In a thread that a rank has just started.
void start_thread(Rank rank);

/// What a loaded file is a copy of, or null.
const LoadedFile* file_named(const std::string& loaded);
/// Whether the address lies in one of the rank's copies.
bool owns(Rank rank, const void* address);

/// Where the rank's program finds a symbol.
void* symbol_of(Rank rank, const char* name);

/// An executable works on its own copies of the variables of libraries that all ranks share. Null if it has none.
void* copy_of(Rank rank, const void* variable);
/// Brings those copies up to date.
void refresh(Rank rank, std::initializer_list<const void*> variables);

/// Refuses the run if the program has loaded a real MPI library with dlopen.
void check_plugins();

} // namespace headroom::smpi::loader
