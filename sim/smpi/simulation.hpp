// Runs a program on SMPI in this process.
#pragma once

#include "sim/core/profile.hpp"
#include "sim/core/progress.hpp"
#include "sim/core/witness.hpp"

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace headroom::smpi {

struct Job {
  std::filesystem::path program;  ///< The user's file: source lines come from it.
  std::filesystem::path loadable; ///< What SMPI loads: `program`, or a copy that depends on this layer.
  std::vector<std::string> arguments{};
  bool uses_threads = false;  ///< It links an OpenMP runtime or has thread-local variables.
  bool stock_headers = false; ///< It was built with plain smpicc, whose MPI_MAX_ERROR_STRING is 100.

  int ranks = 0;
  std::filesystem::path platform{};
  std::filesystem::path scratch{};           ///< A folder for SMPI's copies. The caller removes it.
  std::vector<std::string> smpi_options{};   ///< Each "--cfg=..." or "--log=...", with smpi/np and smpi/hostfile.
  bool generated_platform = false;           ///< Only the order of events matters, not their exact times.
  std::optional<std::int64_t> node_memory{}; ///< These two override the hosts' "memory" and "shm" properties.
  std::optional<std::int64_t> shm_size{};

  std::vector<Profile> profiles{};
  bool enact = false; ///< The program meets the decisions of the only profile. Otherwise they are just noted.
  std::filesystem::path trace{}; ///< Where to record the run, if anywhere.

  std::vector<Witness*> witnesses{};
  std::function<void(const Progress&)> on_progress{};
  std::chrono::milliseconds progress_interval{250};

  /// Exactly one of these two is called, at the end.
  std::function<void(const Report&)> on_report{};
  std::function<void(const std::string& cause)> on_refusal{}; ///< Exit code 2: no MPI_Init, an unloadable program.
};

/// Ends the process with status 0 after the callback, so call it in a child. SIGALRM, SIGINT and
/// SIGTERM end the run early with an `incomplete` report: SIGALRM stands for the timeout.
[[noreturn, gnu::visibility("default")]] void simulate(const Job& job);

} // namespace headroom::smpi
