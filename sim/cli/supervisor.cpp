#include "supervisor.hpp"

#include "sim/core/support/user_error.hpp"

#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace headroom::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a child that was told to stop may take over its report.
constexpr std::chrono::seconds kGrace{10};
constexpr Clock::time_point kNever = Clock::time_point::max();
constexpr char kAnswer = 'A';
constexpr char kRefusal = 'R';

int checked(int result, const char* doing) {
  if (result < 0) throw UserError(std::string("cannot ") + doing + ": " + std::strerror(errno));
  return result;
}

/// A file in memory. Unlike a pipe it never blocks the writer, and unlike the scratch folder it needs no disk.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(checked(memfd_create("headroom", MFD_CLOEXEC), "make a file in memory")) {}
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string text() const {
    std::string text(static_cast<std::size_t>(lseek(descriptor_, 0, SEEK_END)), '\0');
    checked(static_cast<int>(pread(descriptor_, text.data(), text.size(), 0)), "read a child's answer");
    return text;
  }

 private:
  int descriptor_;
};

/// The first byte is written last, so a message that was cut short counts as none.
void send(int descriptor, char type, std::string_view text) {
  if (pwrite(descriptor, text.data(), text.size(), 1) != static_cast<ssize_t>(text.size()) ||
      pwrite(descriptor, &type, 1, 0) != 1)
    std::perror("headroom: cannot hand over the result");
}

void redirect_output(int descriptor) {
  dup2(descriptor, STDOUT_FILENO);
  dup2(descriptor, STDERR_FILENO);
}

/// Gives the signal, or 0 at the deadline.
int next_signal(const sigset_t& signals, Clock::time_point deadline, siginfo_t& info) {
  for (;;) {
    const std::chrono::nanoseconds left = std::max(deadline - Clock::now(), Clock::duration::zero());
    const timespec span{left.count() / std::nano::den, left.count() % std::nano::den};
    const int signal = sigtimedwait(&signals, &info, &span);
    if (signal > 0) return signal;
    if (errno == EAGAIN) return 0;
  }
}

std::filesystem::path make_scratch() {
  const char* chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = std::filesystem::absolute(chosen != nullptr && *chosen != 0 ? chosen : "/tmp");
  std::string name = parent / "headroom-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw UserError("cannot make a temporary folder in '" + parent.string() + "': " + std::strerror(errno) +
                    "; set TMPDIR to another");
  return name;
}

} // namespace

void Reply::answer(std::string_view text) const { send(descriptor_, kAnswer, text); }
void Reply::refuse(std::string_view cause) const { send(descriptor_, kRefusal, cause); }

pid_t start_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = checked(fork(), "start a process");
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    if (getppid() == parent) work();
  } catch (...) {
    _exit(2); // Unwinding further would run the parent's clean-up.
  }
  _exit(0);
}

Supervisor::Supervisor(std::optional<Seconds> timeout) : timeout_(timeout) {
  std::signal(SIGCHLD, SIG_DFL); // If it were ignored, children would leave no status.
  sigemptyset(&held_);
  sigaddset(&held_, SIGCHLD);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&held_, signal); // nohup means it.
  }
  sigset_t blocked = held_;
  sigaddset(&blocked, SIGPIPE);
  sigprocmask(SIG_BLOCK, &blocked, &mask_before_);
  scratch_ = folder_ = make_scratch();
  // SimGrid splits its options at these, so such a folder goes by another name.
  if (folder_.string().find_first_of(" \t\n,") == std::string::npos) return;
  alias_ = open(folder_.c_str(), O_DIRECTORY | O_CLOEXEC);
  scratch_ = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(alias_);
}

Supervisor::~Supervisor() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
  if (alias_ >= 0) close(alias_);
  // A signal that came too late to stop anything must not cost the report.
  sigaddset(&held_, SIGPIPE);
  siginfo_t info{};
  while (next_signal(held_, Clock::now(), info) != 0) {
  }
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

ChildEnd Supervisor::run(const std::function<void(const Reply&)>& work, Streams streams) {
  const MemoryFile message;
  const MemoryFile output;
  ChildEnd end = wait_for(start_child([&] {
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
    if (streams == Streams::Captured) redirect_output(output.descriptor());
    if (streams == Streams::Discarded) redirect_output(open("/dev/null", O_WRONLY | O_CLOEXEC));
    const Reply reply(message.descriptor());
    try {
      work(reply);
    } catch (const std::exception& error) {
      reply.refuse(error.what());
    }
  }));
  const std::string text = message.text();
  if (text.starts_with(kRefusal)) throw UserError(text.substr(1));
  if (text.starts_with(kAnswer)) end.answer = text.substr(1);
  end.output = output.text();
  return end;
}

ChildEnd Supervisor::wait_for(pid_t child) {
  ChildEnd end;
  Clock::time_point deadline = kNever;
  if (timeout_) deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(*timeout_);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = next_signal(held_, deadline, info);
    if (signal == SIGCHLD) continue;
    interrupted_ = interrupted_ || signal != 0;
    if (end.stopped_by == 0) {
      end.stopped_by = signal == 0 ? SIGALRM : signal == SIGINT ? SIGINT : SIGTERM;
      // The terminal has already sent its Ctrl-C to the child too.
      if (signal != SIGINT || info.si_code != SI_KERNEL) kill(child, end.stopped_by);
      deadline = Clock::now() + kGrace;
    } else if (signal == 0) {
      kill(child, SIGKILL);
      deadline = kNever;
    }
  }
  if (WIFSIGNALED(status)) end.signal = WTERMSIG(status);
  if (WIFEXITED(status)) end.status = WEXITSTATUS(status);
  // A child that got the same signal may have ended before it was seen here.
  siginfo_t info{};
  while (const int signal = next_signal(held_, Clock::now(), info)) interrupted_ = interrupted_ || signal != SIGCHLD;
  return end;
}

} // namespace headroom::cli
