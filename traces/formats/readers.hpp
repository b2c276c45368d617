// The formats that keep each rank's events apart. All of these throw Error.
#pragma once

#include "trace.hpp"

#include <filesystem>

namespace headroom::trace {

/// The folder that the recorder has written. `status` is the launcher's exit status, where that is known.
std::unique_ptr<Streams> read_raw_logs(const std::filesystem::path& folder, int status = 0);
/// An OTF2 archive, by its anchor file.
std::unique_ptr<Streams> read_otf2(const std::filesystem::path& anchor);
/// A time-independent trace of SimGrid's, or a list of such files.
std::unique_ptr<Streams> read_simgrid(const std::filesystem::path& file);

} // namespace headroom::trace
