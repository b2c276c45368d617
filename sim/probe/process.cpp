#include "process.hpp"

#include "sim/core/support/argv.hpp"
#include "sim/core/support/user_error.hpp"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

namespace headroom::probe {
namespace {

/// How long a launcher that was told to stop may take to end its ranks.
constexpr std::chrono::seconds kGrace{3};
constexpr int kPollMilliseconds = 10;

volatile std::sig_atomic_t interrupted = 0;

void catch_interrupts() {
  std::signal(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(signal, [](int /*signal*/) { interrupted = 1; }) == SIG_IGN) std::signal(signal, SIG_IGN);
}

pid_t spawn(Words& command, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0].c_str(), &actions, &attributes, pointers_to(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw UserError(fmt::format("cannot run '{}': {}", command[0], std::strerror(error)));
  return child;
}

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0)
      throw UserError(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  }
  ~Pipe() {
    for (const int end : ends_) close(end);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  [[nodiscard]] int inlet() const { return ends_[1]; }

  /// Waits a moment for more, and drops what is past kMostOutput.
  void drain(std::string& text) const {
    pollfd readable{.fd = ends_[0], .events = POLLIN, .revents = 0};
    if (poll(&readable, 1, kPollMilliseconds) <= 0) return;
    std::array<char, kMostOutput> block{};
    const ssize_t size = read(ends_[0], block.data(), block.size());
    if (size > 0) text.append(block.data(), std::min(static_cast<std::size_t>(size), kMostOutput - text.size()));
  }

 private:
  std::array<int, 2> ends_{};
};

/// The child is not reaped, so its id still names its group.
bool has_ended(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

} // namespace

Words split_command(const std::string& command) {
  wordexp_t expansion{};
  if (wordexp(command.c_str(), &expansion, WRDE_NOCMD) != 0)
    throw UserError(fmt::format("cannot split '{}' into words: no shell runs it, so quotes must be closed, and "
                                "| & ; < > ( ) {{ }} and ` must stand in single quotes",
                                command));
  Words words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  wordfree(&expansion);
  if (words.empty()) throw UserError("the command is empty");
  return words;
}

ProcessEnd run_process(Words command, Clock::time_point deadline) {
  catch_interrupts();
  const Pipe pipe;
  const pid_t child = spawn(command, pipe.inlet());
  ProcessEnd end;
  while (!has_ended(child) && interrupted == 0 && Clock::now() < deadline) pipe.drain(end.output);
  end.was_stopped = !has_ended(child);
  if (end.was_stopped) kill(-child, SIGTERM);
  for (deadline = Clock::now() + kGrace; !has_ended(child) && Clock::now() < deadline;) pipe.drain(end.output);
  kill(-child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  pipe.drain(end.output);
  if (interrupted != 0) throw UserError("the probe was interrupted, and no profile is written");

  end.succeeded = !end.was_stopped && status == 0;
  end.how = end.was_stopped       ? "did not end in time"
            : WIFSIGNALED(status) ? fmt::format("was ended by signal {}", WTERMSIG(status))
                                  : fmt::format("ended with status {}", WEXITSTATUS(status));
  return end;
}

} // namespace headroom::probe
