// The files of this folder replace the functions of the C library that mean something else for a rank than for a
// process. They replace them for the whole process, so that they also hold inside libstdc++, libgfortran and any
// library.
#pragma once

#include "sim/smpi/runtime/process.hpp"

#include <dlfcn.h>
#include <unistd.h>

/// The C library's own function of that name.
#define HEADROOM_NEXT(function) (reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)))

namespace headroom::smpi {

/// The calling rank, if it is the program that calls.
inline Process* program() {
  Process* process = Process::current();
  return process != nullptr && process->in_program ? process : nullptr;
}

/// A child that the program has forked is no rank.
inline bool is_forked() { return Run::started != nullptr && getpid() != run().process_id; }

template <class Work> auto outside_program(Work work) {
  Process* process = program();
  if (process != nullptr) process->in_program = false;
  auto result = work();
  if (process != nullptr) process->in_program = true;
  return result;
}

} // namespace headroom::smpi
