#include "supervisor.hpp"

#include <algorithm>
#include <fcntl.h>
#include <unistd.h>

namespace headroom::process {
namespace {

/// After the signal to stop: how long a simulation may take to write its report, and a launcher to end its ranks.
constexpr std::chrono::seconds kReportGrace{10};
constexpr std::chrono::seconds kSessionGrace{3};

/// A signal that is ignored, as under nohup, stays ignored.
std::vector<int> stop_signals() {
  std::vector<int> signals;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) signals.push_back(signal);
  }
  return signals;
}

void redirect_output(int descriptor) {
  dup2(descriptor, STDOUT_FILENO);
  dup2(descriptor, STDERR_FILENO);
}

void set_up_child(const ChildOptions& options, const std::optional<OutputPipe>& output) {
  if (options.own_session) setsid();
  if (output) redirect_output(output->write_end());
  if (options.output == OutputMode::Discarded) redirect_output(open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (!options.reads_input) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (!options.folder.empty()) std::filesystem::current_path(options.folder);
}

/// `cause` is empty if the deadline has passed. Gives `ChildResult::stopped_by`.
int ask_to_stop(const ChildProcess& child, const ChildOptions& options, std::optional<ReceivedSignal> cause) {
  const int signal = !cause ? SIGALRM : cause->number == SIGINT ? SIGINT : SIGTERM;
  if (options.own_session)
    child.send_signal_to_group(SIGTERM);
  else if (signal != SIGINT || !cause->from_terminal) // Ctrl-C has reached the child already.
    child.send_signal(signal);
  return signal;
}

} // namespace

Supervisor::Supervisor(std::optional<Seconds> timeout, const ScratchLocation& scratch)
    : timeout_(timeout), signals_(stop_signals()), scratch_(scratch) {}

ChildResult Supervisor::run(const ChildFunction& function, const ChildOptions& options) {
  std::optional<OutputPipe> output;
  if (options.output == OutputMode::Captured) output.emplace(options.most_output);
  ChildProcess child(
      [&](const Reply& reply) {
        signals_.unblock_in_child();
        set_up_child(options, output);
        function(reply);
      },
      options.own_session ? OnParentDeath::Survive : OnParentDeath::Die);
  const int stopped_by = await_end(child, options, output);
  if (options.own_session) child.send_signal_to_group(SIGKILL);
  // A child that got the same signal as headroom may have ended before the signal was taken here.
  while (signals_.take()) interrupted_ = true;

  ChildResult result = child.wait();
  result.stopped_by = stopped_by;
  if (output) {
    output->drain();
    result.output = output->text();
  }
  return result;
}

ChildResult Supervisor::run_command(const Words& command, const ChildOptions& options) {
  return run([&](const Reply& /*reply*/) { exec_command(command); }, options);
}

int Supervisor::await_end(const ChildProcess& child, const ChildOptions& options, std::optional<OutputPipe>& output) {
  Clock::time_point deadline = options.deadline;
  if (timeout_) deadline = std::min(deadline, Clock::now() + std::chrono::duration_cast<Clock::duration>(*timeout_));
  int stopped_by = 0;
  while (!child.has_ended()) {
    signals_.wait(deadline, output ? output->read_end() : -1);
    if (output) output->drain();
    const std::optional<ReceivedSignal> signal = signals_.take();
    if (signal)
      interrupted_ = true;
    else if (Clock::now() < deadline || child.has_ended())
      continue;
    if (stopped_by == 0) {
      stopped_by = ask_to_stop(child, options, signal);
      deadline = Clock::now() + (options.own_session ? kSessionGrace : kReportGrace);
    } else if (!signal) {
      child.send_signal(SIGKILL);
      deadline = kNoDeadline;
    }
  }
  return stopped_by;
}

} // namespace headroom::process
