// The only code that forks, executes and reaps processes.
#pragma once

#include "output_capture.hpp"
#include "sim/core/support/words.hpp"

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <sys/types.h>

namespace headroom::process {

/// How a child hands its result to its parent.
class Reply {
 public:
  explicit Reply(int descriptor) : descriptor_(descriptor) {}
  void answer(std::string_view text) const;
  /// Becomes a UserError in the parent.
  void refuse(std::string_view cause) const;

 private:
  int descriptor_;
};

/// Runs in the child. An exception that it throws is a refusal.
using ChildFunction = std::function<void(const Reply&)>;

struct ChildResult {
  std::optional<std::string> answer{};
  std::string output{}; ///< Standard output and error, if they were captured.
  int status = 0;       ///< The exit status, if it exited.
  int signal = 0;       ///< The signal that ended it, if one did.
  int stopped_by = 0;   ///< Why a supervisor stopped it: SIGINT, SIGTERM, or SIGALRM for the time limit.
  std::chrono::duration<double> took{};

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0; }
};

/// What becomes of a child if headroom itself is killed. An MPI launcher must survive, or its ranks would be lost.
enum class OnParentDeath : std::uint8_t { Die, Survive };

class ChildProcess {
 public:
  explicit ChildProcess(const ChildFunction& function, OnParentDeath on_parent_death = OnParentDeath::Die);
  /// Kills and reaps the child, unless `wait` has been called.
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Does not reap the child, so its id cannot pass to another process or group.
  [[nodiscard]] bool has_ended() const;
  void send_signal(int signal) const;
  /// To the process group that the child leads, or to the child alone while it leads none.
  void send_signal_to_group(int signal) const;
  /// Reaps the child. Throws UserError if it refused.
  ChildResult wait();

 private:
  [[nodiscard]] pid_t id() const;

  MemoryFile reply_;
  pid_t id_ = 0; ///< 0 once the child is reaped.
};

/// In a child: replaces it with `command`, looked up in PATH. Throws UserError if that fails, with a message that
/// starts with `failure`, or by default with "cannot run 'NAME'".
[[noreturn]] void exec_command(Words command, std::string failure = "");

} // namespace headroom::process
