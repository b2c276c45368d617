#include "supervisor.hpp"

#include "sim/core/support/user_error.hpp"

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

struct Supervisor::Supervised {
  explicit Supervised(ChildOptions its_options, std::size_t its_number = 0)
      : options(std::move(its_options)), number(its_number) {}

  ChildOptions options;
  std::size_t number;
  std::optional<OutputPipe> output{};
  std::optional<ChildProcess> process{};
  Clock::time_point started = Clock::now();
  Clock::time_point deadline = options.deadline;
  int stopped_by = 0;

  [[nodiscard]] bool has_ended() const { return process->has_ended(); }

  void react(std::optional<ReceivedSignal> signal) {
    if (output) output->drain();
    if (has_ended() || (!signal && Clock::now() < deadline)) return;
    if (stopped_by == 0) {
      stopped_by = ask_to_stop(*process, options, signal);
      deadline = Clock::now() + (options.own_session ? kSessionGrace : kReportGrace);
    } else if (!signal) {
      process->send_signal(SIGKILL);
      deadline = kNoDeadline;
    }
  }
};

void Supervisor::start(Supervised& child, const ChildFunction& function) {
  const ChildOptions& options = child.options;
  if (options.output == OutputMode::Captured) child.output.emplace(options.most_output);
  if (timeout_)
    child.deadline = std::min(child.deadline, child.started + std::chrono::duration_cast<Clock::duration>(*timeout_));
  child.process.emplace(
      [&](const Reply& reply) {
        signals_.unblock_in_child();
        set_up_child(options, child.output);
        function(reply);
      },
      options.own_session ? OnParentDeath::Survive : OnParentDeath::Die);
}

void Supervisor::await_any(std::list<Supervised>& children) {
  while (std::ranges::none_of(children, &Supervised::has_ended)) {
    const std::optional<OutputPipe>& output = children.front().output;
    signals_.wait(std::ranges::min_element(children, {}, &Supervised::deadline)->deadline,
                  output ? output->read_end() : -1);
    const std::optional<ReceivedSignal> signal = signals_.take();
    interrupted_ = interrupted_ || signal;
    for (Supervised& child : children) child.react(signal);
  }
}

ChildResult Supervisor::reap(Supervised& child) {
  if (child.options.own_session) child.process->send_signal_to_group(SIGKILL);
  ChildResult result = child.process->wait();
  result.stopped_by = child.stopped_by;
  result.took = Clock::now() - child.started;
  if (child.output) {
    child.output->drain();
    result.output = child.output->text();
  }
  return result;
}

ChildResult Supervisor::run(const ChildFunction& function, const ChildOptions& options) {
  std::list<Supervised> children;
  start(children.emplace_back(options), function);
  await_any(children);
  // A child that got the same signal as headroom may have ended before the signal was taken here.
  while (signals_.take()) interrupted_ = true;
  return reap(children.front());
}

std::vector<std::optional<ChildResult>> Supervisor::run_side_by_side(const std::vector<ChildFunction>& functions,
                                                                     std::size_t width) {
  std::vector<std::optional<ChildResult>> results(functions.size());
  std::list<Supervised> children;
  for (std::size_t next = 0;;) {
    for (; next < functions.size() && children.size() < width && !interrupted_; ++next)
      start(children.emplace_back(ChildOptions{.output = OutputMode::Discarded}, next), functions[next]);
    if (children.empty()) return results;
    await_any(children);
    const auto ended = std::ranges::find_if(children, &Supervised::has_ended);
    try {
      results[ended->number] = reap(*ended);
    } catch (const UserError&) { // NOLINT(bugprone-empty-catch): the caller repeats it alone, and then hears why.
    }
    children.erase(ended);
  }
}

ChildResult Supervisor::run_command(const Words& command, const ChildOptions& options) {
  return run([&](const Reply& /*reply*/) { exec_command(command); }, options);
}

} // namespace headroom::process
