#include "child_process.hpp"

#include "sim/core/support/argv.hpp"
#include "sim/core/support/invariant.hpp"
#include "system_call.hpp"

#include <csignal>
#include <cstdio>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace headroom::process {
namespace {

constexpr char kAnswer = 'A';
constexpr char kRefusal = 'R';

/// The first byte is written last, so a reply that was cut short counts as none.
void write_reply(int descriptor, char type, std::string_view text) {
  if (pwrite(descriptor, text.data(), text.size(), 1) != static_cast<ssize_t>(text.size()) ||
      pwrite(descriptor, &type, 1, 0) != 1)
    std::perror("headroom: cannot hand over the result");
}

/// No exception may leave this function: unwinding further would run the parent's clean-up in the child.
[[noreturn]] void run_in_child(const ChildFunction& function, const Reply& reply) {
  try {
    function(reply);
  } catch (const std::exception& error) {
    reply.refuse(error.what());
  } catch (...) {
    _exit(2);
  }
  _exit(0);
}

int reap(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

} // namespace

void Reply::answer(std::string_view text) const { write_reply(descriptor_, kAnswer, text); }

void Reply::refuse(std::string_view cause) const { write_reply(descriptor_, kRefusal, cause); }

ChildProcess::ChildProcess(const ChildFunction& function, OnParentDeath on_parent_death) {
  std::signal(SIGCHLD, SIG_DFL); // If it were ignored, the child would leave no status.
  std::fflush(nullptr);
  const pid_t parent = getpid();
  id_ = checked(fork(), "start a process");
  if (id_ != 0) return;
  if (on_parent_death == OnParentDeath::Die) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(0); // The parent died before prctl took effect.
  }
  run_in_child(function, Reply(reply_.descriptor()));
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  reap(id_);
}

pid_t ChildProcess::id() const {
  HEADROOM_INVARIANT(id_ > 0, "a child is not used after it has been reaped");
  return id_;
}

bool ChildProcess::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, id(), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void ChildProcess::send_signal(int signal) const { kill(id(), signal); }

void ChildProcess::send_signal_to_group(int signal) const {
  if (kill(-id(), signal) != 0) send_signal(signal);
}

ChildResult ChildProcess::wait() {
  const int status = reap(id());
  id_ = 0;
  const std::string reply = reply_.text();
  if (reply.starts_with(kRefusal)) throw UserError(reply.substr(1));
  ChildResult result;
  if (reply.starts_with(kAnswer)) result.answer = reply.substr(1);
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  if (WIFEXITED(status)) result.status = WEXITSTATUS(status);
  return result;
}

void exec_command(Words command, std::string failure) {
  HEADROOM_INVARIANT(!command.empty(), "a command names a program");
  if (failure.empty()) failure = "cannot run '" + command.front() + "'";
  const std::vector<char*> argv = pointers_to(command);
  execvp(argv.front(), argv.data());
  const std::string cause = std::strerror(errno);
  throw UserError(failure + ": " + cause);
}

} // namespace headroom::process
