#pragma once

#include "traces/log/bytes.hpp"

namespace headroom::recorder {

/// Writes the file, line and function of each Python frame of this thread; nothing where no Python runs.
/// It takes the interpreter's lock, so the caller must hold none of its own.
void write_python_frames(trace::Output& output);

/// An OverflowError of mpi4py's that has ended the program.
struct BindingOverflow {
  std::string call;
  std::string message;
  std::string frames; ///< The program's, as `write_python_frames` writes them.
};

/// Does nothing in a process without Python.
void watch_python_overflows(void (*on_overflow)(const BindingOverflow&));

} // namespace headroom::recorder
