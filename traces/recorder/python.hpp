#pragma once

#include "traces/log/bytes.hpp"

namespace headroom::recorder {

/// Writes the file, line and function of each Python frame of this thread; nothing where no Python runs.
/// It takes the interpreter's lock, so the caller must hold none of its own.
void write_python_frames(trace::Output& output);

} // namespace headroom::recorder
