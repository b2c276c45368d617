#include "foreground_job.hpp"

#include "blocked_signals.hpp"
#include "child_process.hpp"

namespace headroom::process {

int run_foreground_job(const Words& command) {
  const BlockedSignals signals({SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2});
  ChildProcess job(
      [&](const Reply& /*reply*/) {
        signals.unblock_in_child();
        exec_command(command);
      },
      OnParentDeath::Survive);
  while (!job.has_ended()) {
    signals.wait();
    // What the terminal sends has reached the job already.
    if (const auto signal = signals.take(); signal && !signal->from_terminal) job.send_signal(signal->number);
  }
  const ChildResult result = job.wait();
  return result.signal != 0 ? 128 + result.signal : result.status;
}

} // namespace headroom::process
