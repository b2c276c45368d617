// Runs functions and commands in child processes, so that no crash, hang or signal leaves a process or a file behind.
#pragma once

#include "blocked_signals.hpp"
#include "child_process.hpp"
#include "scratch_folder.hpp"

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <list>
#include <optional>

namespace headroom::process {

using Seconds = std::chrono::duration<double>;

/// Where a child's standard output and error go.
enum class OutputMode : std::uint8_t { Inherited, Captured, Discarded };

struct ChildOptions {
  OutputMode output = OutputMode::Captured;
  std::size_t most_output = SIZE_MAX; ///< Captured bytes beyond these are dropped.
  bool reads_input = true;            ///< Otherwise its standard input is /dev/null.
  std::filesystem::path folder{};     ///< Its working directory, if not headroom's.
  Clock::time_point deadline = kNoDeadline;
  /// For a command that starts others, such as mpirun. It is stopped with SIGTERM to its whole process group, and what
  /// is left of that group at its end is killed.
  bool own_session = false;
};

/// While one exists, SIGINT, SIGTERM and SIGHUP stop the child instead of headroom. A child that does not end soon
/// after it was told to stop is killed.
class Supervisor {
 public:
  /// `timeout` holds for each child anew. Throws UserError.
  explicit Supervisor(std::optional<Seconds> timeout = {}, const ScratchLocation& scratch = {});

  /// A private folder that is removed with the supervisor.
  [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_.path(); }
  /// Whether one of those signals came before the last child had ended.
  [[nodiscard]] bool interrupted() const { return interrupted_; }

  /// Throws UserError if the function refuses or throws.
  ChildResult run(const ChildFunction& function, const ChildOptions& options = {});
  /// Runs up to `width` at a time, with their output discarded. One that refuses, or that a signal kept from starting,
  /// has no result.
  std::vector<std::optional<ChildResult>> run_side_by_side(const std::vector<ChildFunction>& functions,
                                                           std::size_t width);
  /// Throws UserError if the command cannot be started.
  ChildResult run_command(const Words& command, const ChildOptions& options = {});

 private:
  struct Supervised;

  void start(Supervised& child, const ChildFunction& function);
  /// Returns once one of them has ended.
  void await_any(std::list<Supervised>& children);
  ChildResult reap(Supervised& child);

  std::optional<Seconds> timeout_;
  BlockedSignals signals_; ///< Before `scratch_`, so that no signal ends headroom while the folder exists.
  ScratchFolder scratch_;
  bool interrupted_ = false;
};

} // namespace headroom::process
