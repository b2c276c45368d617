// The formats that keep each rank's events apart. All of these throw Error.
#pragma once

#include "trace.hpp"

#include <filesystem>

namespace headroom::trace {

/// The logs of one launch, by rank. Those that are missing have no path.
using LaunchLogs = std::vector<std::filesystem::path>;
/// Of the folder that the recorder has written, in the order in which they began.
std::vector<LaunchLogs> launches_in_logs(const std::filesystem::path& folder);
/// `status` is the launcher's exit status, where that is known. The recording has so many `launches`.
std::unique_ptr<Streams> read_raw_logs(const LaunchLogs& logs, int status = 0, int launches = 1);
/// An OTF2 archive, by its anchor file.
std::unique_ptr<Streams> read_otf2(const std::filesystem::path& anchor);
/// A time-independent trace of SimGrid's, or a list of such files.
std::unique_ptr<Streams> read_simgrid(const std::filesystem::path& file);

} // namespace headroom::trace
