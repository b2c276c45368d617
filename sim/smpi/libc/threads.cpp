#include "threads.hpp"

#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <poll.h>
#include <pthread.h>

#include <atomic>

namespace headroom::smpi::threads {
namespace {

constexpr int kGraceMilliseconds = 100;

std::atomic<bool> any_started = false;
std::atomic<bool> refusing = false;
thread_local bool is_refuser = false;
thread_local Process* starter = nullptr;

void let_others_run() { poll(nullptr, 0, kGraceMilliseconds); } // The sleep functions take simulated time.

/// A thread of headroom's own belongs to no rank, and must not take the signals that are meant for one.
template <class Start> int without_signals(Start start) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const int error = start();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

struct ThreadStart {
  Process* process;
  void* (*routine)(void*);
  void* argument;
};

void* enter(void* given) {
  const ThreadStart start = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(given));
  starter = start.process;
  loader::start_thread(starter->rank);
  return start.routine(start.argument);
}

} // namespace

Process* owner() { return starter != nullptr ? starter : Process::current(); }

void refuse(const Call& call) {
  is_refuser = !refusing.exchange(true);
  yield_to_refusal();
  let_others_run(); // The rank that is running stops at its next call.
  run().end({Ending::Type::Unsupported,
             fmt::format("{} called {} from a thread other than its main one, which cannot be simulated{}",
                         starter != nullptr ? fmt::format("rank {}", starter->rank) : "the program", call.name,
                         run().job.interface < Interface::Mpich
                             ? "; built with a real library's mpicc, such a program is recorded"
                             : ""),
             starter != nullptr ? std::optional(starter->rank) : std::nullopt, std::string(call.name),
             run().resolve(run().stacks.unwind())});
}

void yield_to_refusal() {
  while (refusing && !is_refuser) pause();
}

void await_refusal() {
  if (any_started) let_others_run();
  yield_to_refusal();
}

} // namespace headroom::smpi::threads

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" [[gnu::visibility("default")]] int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                                             void* (*routine)(void*), void* argument) noexcept {
  using namespace headroom::smpi::threads;
  static const auto next = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  if (owner() == nullptr) return next(thread, attributes, routine, argument);
  if (starter == nullptr && !owner()->in_program)
    return without_signals([&] { return next(thread, attributes, routine, argument); });
  any_started = true;
  auto* start = new (std::nothrow) ThreadStart{owner(), routine, argument};
  const int error = start != nullptr ? next(thread, attributes, enter, start) : EAGAIN;
  if (error != 0) delete start;
  return error;
}

// MPI_COMM_SELF and MPI_INFO_ENV are calls that crash outside a rank, before the MPI call can be refused.
#define HEADROOM_NULL_IN_THREADS(function)                                                                             \
  extern "C" [[gnu::visibility("default")]] void* function() {                                                         \
    static const auto next = reinterpret_cast<void* (*)()>(dlsym(RTLD_NEXT, #function));                               \
    return headroom::smpi::threads::starter == nullptr ? next() : nullptr;                                             \
  }
HEADROOM_NULL_IN_THREADS(smpi_process_comm_self)
HEADROOM_NULL_IN_THREADS(smpi_process_info_env)
