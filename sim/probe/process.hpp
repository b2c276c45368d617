// Runs the user's compiler and launcher, which may fail, flood or hang.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace headroom::probe {

using Words = std::vector<std::string>;
using Clock = std::chrono::steady_clock;

inline constexpr std::size_t kMostOutput = std::size_t{64} << 10;

/// Splits a command as a shell would, without running one. Throws UserError.
Words split_command(const std::string& command);

struct ProcessEnd {
  std::string output{}; ///< The start of standard output and error.
  std::string how{};    ///< A clause: "ended with status 1".
  bool succeeded = false;
  bool was_stopped = false;
};

/// Ends the command and its process group at the deadline. Throws UserError if it cannot be started, or on
/// SIGINT, SIGTERM or SIGHUP, so that the caller tidies up.
ProcessEnd run_process(Words command, Clock::time_point deadline);

} // namespace headroom::probe
