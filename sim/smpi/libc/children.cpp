#include "children.hpp"

#include "file_changes.hpp"
#include "interposition.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

namespace headroom::smpi {
namespace {

Process* parent_rank = nullptr;

void become_child(Process& parent) {
  parent_rank = &parent;
  Process::forget_current();
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPIPE, SIGALRM, SIGINT, SIGTERM})
    std::signal(signal, SIG_DFL);
}

/// To the kernel, the children of all ranks are those of one process.
pid_t wait_for_own_child(Process& process, int* status, int options) {
  for (;; poll(nullptr, 0, 1)) {
    for (const pid_t child : std::vector(process.children)) {
      const pid_t ended = wait4(child, status, options | WNOHANG, nullptr);
      if (ended > 0) return ended;
      if (ended < 0) std::erase(process.children, child);
    }
    if (process.children.empty()) return -1; // With ECHILD.
    if ((options & WNOHANG) != 0) return 0;
  }
}

} // namespace

void exit_child(int status) {
  if (parent_rank != nullptr) parent_rank->run_exit_handlers();
  std::fflush(nullptr);
  for (;;) syscall(SYS_exit_group, status);
}

} // namespace headroom::smpi

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

pid_t fork() noexcept {
  static const auto next = HEADROOM_NEXT(fork);
  Process* process = program();
  if (process == nullptr) return next();
  note_file_change();
  std::fflush(nullptr); // The child would write the other ranks' output once more.
  const pid_t child = next();
  if (child == 0) become_child(*process);
  if (child > 0) process->children.push_back(child);
  return child;
}

pid_t waitpid(pid_t child, int* status, int options) {
  Process* process = program();
  return child == -1 && process != nullptr && !process->children.empty() ? wait_for_own_child(*process, status, options)
                                                                         : wait4(child, status, options, nullptr);
}

pid_t wait(int* status) { return waitpid(-1, status, 0); }

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
