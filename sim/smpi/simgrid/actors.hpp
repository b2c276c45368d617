// Each rank is an actor of SimGrid's. Whatever here takes a process lets other ranks run, through Process::suspend.
#pragma once

#include <memory>

namespace headroom::smpi {

class Process;

/// The rank whose actor is running. Negative in SimGrid's own code, and in a thread that the program has started.
long running_actor();
/// In seconds.
double simulated_time();

void sleep_simulated(Process& process, double seconds);
[[noreturn]] void stop_actor(Process& process);

/// Where one rank sleeps until another wakes it.
class WakeSignal {
 public:
  explicit WakeSignal(Process& sleeper);
  ~WakeSignal();

  void wait(Process& sleeper);
  void post(Process& waker);

 private:
  struct Semaphore;
  std::unique_ptr<Semaphore> semaphore_;
};

} // namespace headroom::smpi
