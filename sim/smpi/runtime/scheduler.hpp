// Lets the ranks of a live run take turns, and keeps the simulated clock.
#pragma once

#include "models/api/event.hpp"

namespace headroom::smpi {

class Process;

/// Whatever takes a process may let other ranks run, through Process::suspend.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Negative outside the ranks, and in a thread that the program has started.
  [[nodiscard]] virtual Rank running_rank() const = 0;
  /// In seconds.
  [[nodiscard]] virtual double now() const = 0;

  virtual void sleep_for(Process& process, double seconds) = 0;
  virtual void sleep_until_woken(Process& process) = 0;
  /// Once for each `sleep_until_woken`.
  virtual void wake(Process& waker, Rank sleeper) = 0;

  /// A rank's MPI library starts, and ends. The first gives an error code.
  virtual int start_library(Process& process) = 0;
  virtual void end_library(Process& process) = 0;
};

} // namespace headroom::smpi
