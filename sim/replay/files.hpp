// Traces by their paths.
#pragma once

#include "traces/formats/trace.hpp"

#include <filesystem>

namespace headroom::replay {

/// A trace in any format, or the recorder's folder with the exit status of its launcher. Every error,
/// then or later, is a trace::Error that names the path.
std::unique_ptr<trace::Sequence> open_trace(const std::filesystem::path& path, int status = 0);

/// Throws UserError if a trace cannot be made there, or would replace a file unasked.
void check_new_trace(const std::filesystem::path& path, bool overwrite);

/// Writes a native trace, whole or not at all, and gives the number of its events. Throws trace::Error.
std::uint64_t save_trace(trace::Sequence& events, const std::filesystem::path& path, bool overwrite);

} // namespace headroom::replay
