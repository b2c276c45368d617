#include "blocked_signals.hpp"

#include "system_call.hpp"

#include <algorithm>
#include <array>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace headroom::process {

BlockedSignals::BlockedSignals(const std::vector<int>& signals) {
  sigemptyset(&awaited_);
  for (const int signal : signals) sigaddset(&awaited_, signal);
  sigaddset(&awaited_, SIGCHLD);
  sigaddset(&awaited_, SIGPIPE);
  sigprocmask(SIG_BLOCK, &awaited_, &mask_before_);
}

BlockedSignals::~BlockedSignals() {
  while (take()) {
  }
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

void BlockedSignals::unblock_in_child() const { sigprocmask(SIG_SETMASK, &mask_before_, nullptr); }

void BlockedSignals::wait(Clock::time_point deadline, int descriptor) const {
  // The descriptor is made for each wait, so that no child inherits it.
  const int pending = checked(signalfd(-1, &awaited_, SFD_CLOEXEC), "wait for a signal");
  std::array<pollfd, 2> sources{{{pending, POLLIN, 0}, {descriptor, POLLIN, 0}}};
  const std::chrono::nanoseconds left = std::max(deadline - Clock::now(), Clock::duration::zero());
  const timespec span{left.count() / std::nano::den, left.count() % std::nano::den};
  ppoll(sources.data(), sources.size(), deadline == kNoDeadline ? nullptr : &span, nullptr);
  close(pending);
}

std::optional<ReceivedSignal> BlockedSignals::take() const {
  const timespec no_wait{};
  siginfo_t info{};
  for (int signal = 0; (signal = sigtimedwait(&awaited_, &info, &no_wait)) > 0;)
    if (signal != SIGCHLD && signal != SIGPIPE) return ReceivedSignal{signal, info.si_code == SI_KERNEL};
  return std::nullopt;
}

} // namespace headroom::process
