// Traces by their paths.
#pragma once

#include "traces/formats/readers.hpp"

#include <filesystem>

namespace headroom::replay {

/// A trace in any format, or the recorder's folder with the exit status of its command. Every error, then or later,
/// is a trace::Error that names the path.
class Launches {
 public:
  explicit Launches(std::filesystem::path path, int status = 0);

  /// From 1. Null if the file is cut before it. The contents of each tell how many there are.
  [[nodiscard]] std::unique_ptr<trace::Sequence> open(int launch) const;

 private:
  [[nodiscard]] std::unique_ptr<trace::Sequence> open_file(int launch) const;

  std::filesystem::path path_;
  int status_;
  std::vector<trace::LaunchLogs> logs_;
};

/// For what takes a single launch.
std::unique_ptr<trace::Sequence> open_trace(const std::filesystem::path& path, int status = 0);

/// Throws UserError if a trace cannot be made there, or would replace a file unasked.
void check_new_trace(const std::filesystem::path& path, bool overwrite);

/// Writes a native trace, whole or not at all, and gives the number of its events. Throws trace::Error.
std::uint64_t save_trace(trace::Sequence& events, const std::filesystem::path& path, bool overwrite);

struct SavedLaunch {
  int ranks = 0;
  std::uint64_t events = 0;
  trace::End end{};
};
/// The same for all launches of a recording.
std::vector<SavedLaunch> save_launches(const Launches& launches, const std::filesystem::path& path, bool overwrite);

} // namespace headroom::replay
