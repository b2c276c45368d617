// The line on standard error that shows how far a long run has come.
#pragma once

#include "sim/process/blocked_signals.hpp"
#include "sim/report/terminal/terminal.hpp"

#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

namespace headroom::launch {

/// Made in the parent, on a copy of standard error, so that the child can draw even if its own output is discarded.
class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine() {
    if (wanted() && process::Clock::now() >= first_) dprintf(descriptor_, "%s", kEraseLine);
    close(descriptor_);
  }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  [[nodiscard]] bool wanted() const { return terminal_.interactive; }

  void draw(const Progress& progress) const {
    if (process::Clock::now() < first_) return;
    // The cursor is left past the last column, so that the program's next output starts on a line of its own.
    dprintf(descriptor_, "%s%s\x1b[999C ", kEraseLine, render_progress(progress, terminal_).c_str());
  }

 private:
  static constexpr std::chrono::seconds kQuietStart{1}; ///< Shorter runs show no progress.

  int descriptor_ = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  Terminal terminal_ = Terminal::of(STDERR_FILENO);
  process::Clock::time_point first_ = process::Clock::now() + kQuietStart;
};

} // namespace headroom::launch
