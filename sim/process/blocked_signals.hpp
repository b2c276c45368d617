// Signals that headroom takes one by one while a child runs, instead of being ended by them.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <vector>

namespace headroom::process {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

struct ReceivedSignal {
  int number = 0;
  bool from_terminal = false; ///< The whole foreground process group got it, as with Ctrl-C.
};

class BlockedSignals {
 public:
  /// Blocks these, and SIGCHLD and SIGPIPE too.
  explicit BlockedSignals(const std::vector<int>& signals);
  /// Drops those still pending: a signal that came too late to stop anything must not cost the report.
  ~BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

  /// A child inherits the signal mask, so it calls this first.
  void unblock_in_child() const;
  /// Sleeps until one of the signals is pending, a child changes state, `descriptor` can be read, or the deadline.
  void wait(Clock::time_point deadline = kNoDeadline, int descriptor = -1) const;
  /// The next pending one of the constructor's signals, without waiting.
  [[nodiscard]] std::optional<ReceivedSignal> take() const;

 private:
  sigset_t awaited_{};
  sigset_t mask_before_{};
};

} // namespace headroom::process
