// Runs a program on SMPI in this process.
#pragma once

#include "sim/core/judging/progress.hpp"
#include "sim/core/judging/run_observer.hpp"
#include "sim/core/node_shape.hpp"
#include "sim/core/profile.hpp"

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace headroom::smpi {

/// The program, or a shared library of which each rank needs a copy too.
struct LoadedFile {
  /// In a file's name, and so in the files that need it, this stands for the id of the process that loads it.
  static constexpr std::string_view kProcessMark = "@number";

  std::filesystem::path original; ///< Source lines come from it.
  std::filesystem::path pattern;  ///< What the copy is made from.
  std::string copy;               ///< Where that goes.
  bool is_mpi = false;            ///< It belongs to the MPI library, and is left out of call stacks.
};

/// The mpi.h that a program was built with: that of headroom's compilers, of smpicc, or of a real library.
enum class Interface : std::uint8_t { Headroom, Smpi, Mpich, OpenMpi, Standard };

struct Job {
  std::filesystem::path program;
  std::vector<LoadedFile> files{}; ///< Each comes after those that it needs, so the program is last.
  Interface interface = Interface::Headroom;
  std::vector<std::string> arguments{};
  bool uses_threads = false; ///< It links an OpenMP runtime or has thread-local variables.
  bool uses_cxx = false;
  std::int64_t stack_bytes = 8 << 20; ///< Of each rank.
  std::string gpu_use{};              ///< What shows that it can use a GPU, if anything.
  /// So many bytes below each thread's pointer are free for the thread-local variables of an executable.
  std::size_t thread_local_room = 0;

  int ranks = 0;
  std::filesystem::path platform{};
  std::filesystem::path scratch{};         ///< A folder for the ranks' copies. The caller removes it.
  std::filesystem::path file_lock{};       ///< If given: made and locked once the program changes any file.
  std::vector<std::string> smpi_options{}; ///< Each "--cfg=..." or "--log=...", with smpi/np and smpi/hostfile.
  std::vector<int> node_of{}; ///< By rank, on the generated cluster, where only the order of events matters.
  NodeShape node{};           ///< It overrides the hosts' "memory" and "shm" properties.

  std::vector<Profile> profiles{};
  bool enact = false;         ///< The program meets the decisions of the only profile. Otherwise they are just noted.
  std::optional<Rank> late{}; ///< This rank goes on only when no other can.
  std::filesystem::path trace{}; ///< Where to record the run, if anywhere.

  std::vector<RunObserver*> observers{};
  std::function<void(const Progress&)> on_progress{};
  std::chrono::milliseconds progress_interval{250};

  /// Exactly one of these three is called, at the end.
  std::function<void(const Report&)> on_report{};
  std::function<void(const std::string& cause)> on_refusal{};    ///< Exit code 2, as for a program without MPI_Init.
  std::function<void(const std::string& cause)> on_unloadable{}; ///< It may still run on its own MPI library.

  [[nodiscard]] std::vector<std::string> command_line() const {
    std::vector<std::string> words{program};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
  }
};

/// Ends the process with status 0 after the callback, so call it in a child. SIGALRM, SIGINT and
/// SIGTERM end the run early with an `incomplete` report: SIGALRM stands for the timeout.
[[noreturn, gnu::visibility("default")]] void simulate(const Job& job);

} // namespace headroom::smpi
