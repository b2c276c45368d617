#include "signals.hpp"

#include "process.hpp"
#include "sim/core/support/units.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

namespace headroom::smpi {
namespace {

constexpr std::size_t kHandlerStack = 16 << 20; // The report is written on it.

std::string log_path() {
  static const int log = memfd_create("simgrid-log", 0);
  return fmt::format("/proc/self/fd/{}", log);
}

/// One large frame may have taken the stack pointer far beyond the address that faults.
bool is_beyond_stack(const void* address, const void* context) {
#ifdef __x86_64__
  const auto pointer = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP];
  const std::intptr_t above = reinterpret_cast<std::intptr_t>(address) - static_cast<std::intptr_t>(pointer);
  unsigned char resident = 0;
  const auto page = reinterpret_cast<std::uintptr_t>(address) / getpagesize() * getpagesize();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a guard is mapped, unlike most wild addresses.
  const bool is_mapped = mincore(reinterpret_cast<void*>(page), 1, &resident) == 0;
  return std::abs(above) < (1 << 16) || (is_mapped && above > 0 && above < kGuardBytes);
#else
  return false;
#endif
}

void on_fault(int signal, siginfo_t* fault, void* context) {
  Process* process = Process::current();
  const bool in_program = process != nullptr && std::exchange(process->in_program, false);
  if (const int saved = errno; signal == SIGSEGV && run().segments.open(fault->si_addr)) {
    if (process != nullptr) process->in_program = in_program;
    errno = saved;
    return;
  }
  if (const struct sigaction own = std::exchange(programs_fault_handler(), {});
      signal == SIGSEGV && in_program && own.sa_handler != SIG_DFL && own.sa_handler != SIG_IGN) {
    process->in_program = true;
    (own.sa_flags & SA_SIGINFO) != 0 ? own.sa_sigaction(signal, fault, context) : own.sa_handler(signal);
    return;
  }
  alarm(10); // The heap may be broken or locked. If the report hangs, the launcher says what it can.
  std::signal(SIGALRM, SIG_DFL);
  const std::string words = signal == SIGABRT ? simgrid_last_words() : "";
  Ending ending{.type = Ending::Type::Crash, .status = signal};
  ending.message = fmt::format("{} was killed by SIG{} ({})",
                               process != nullptr ? fmt::format("rank {}", process->rank) : "the program",
                               sigabbrev_np(signal), strsignal(signal));
  if (signal == SIGSEGV && is_beyond_stack(fault->si_addr, context))
    ending.message += fmt::format(": its stack of {} overflowed; 'ulimit -s' or --stack-size gives it more",
                                  format_size(run().job.stack_bytes));
  if (process != nullptr) ending.rank = process->rank;
  if (process != nullptr && process->is_in_call()) ending.call = process->active_call().call->name;
  if (const SiteId site = run().stacks.unwind(); site != 0) ending.site = run().resolve(site);

  if (!words.empty() && !in_program) {
    ending.type = Ending::Type::Unsupported;
    ending.message =
        fmt::format("SMPI could not simulate {}: {}", ending.call.empty() ? "the program" : ending.call, words);
  }
  run().end(std::move(ending));
}

/// SimGrid's own handler would print a backtrace of itself.
[[noreturn]] void on_terminate() {
  std::string what = "std::terminate was called";
  try {
    if (std::current_exception()) throw;
  } catch (const BrokenInvariant& error) {
    run().refuse(error.what());
  } catch (const std::exception& error) {
    what = fmt::format("uncaught exception: {}", error.what());
  } catch (...) {
    what = "uncaught exception";
  }
  if (Process* process = Process::current())
    process->fail(Ending::Type::Crash, fmt::format("rank {}: {}", process->rank, what), SIGABRT);
  run().end({.type = Ending::Type::Crash, .message = what, .status = SIGABRT});
}

// The next MPI call ends the run, with everything in order. A rank that makes none is stopped where it is.
void on_interrupt(int signal) {
  constexpr int kMostTicks = 5;
  static int ticks = 0;
  if (run().interrupt == 0) {
    run().interrupt = signal;
    const itimerval every_tenth{{0, 100'000}, {0, 100'000}};
    setitimer(ITIMER_REAL, &every_tenth, nullptr);
    return;
  }
  const Process* process = Process::current();
  if (!run().is_ending() && ((process != nullptr && process->in_program) || ++ticks > kMostTicks))
    run().check_interrupt();
}

} // namespace

void install_signal_handlers() {
  std::set_terminate(on_terminate);
  const stack_t stack{map_untouched(kHandlerStack), 0, kHandlerStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = on_fault;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPIPE})
    sigaction(signal, &action, nullptr);
  action.sa_flags = SA_RESTART | SA_ONSTACK | SA_NODEFER;
  action.sa_handler = on_interrupt;
  for (const int signal : {SIGALRM, SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

struct sigaction& programs_fault_handler() {
  static struct sigaction handler {};
  return handler;
}

std::string simgrid_log_option() { return "--log=root.app:file:" + log_path(); }

std::string simgrid_last_words() {
  std::fflush(nullptr);
  std::ifstream log(log_path());
  std::string last;
  for (std::string message; std::getline(log, message, '\x1e');)
    if (!message.empty()) last = message;
  std::ranges::replace(last, '\n', ' ');
  return last;
}

} // namespace headroom::smpi
