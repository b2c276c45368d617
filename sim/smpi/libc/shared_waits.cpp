// Waits between ranks that bypass MPI. A rank that blocked in the kernel would stop all the others with it.
#include "interposition.hpp"
#include "sim/smpi/runtime/spinning.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <semaphore.h>

#include <cerrno>

namespace headroom::smpi {
namespace {

void refuse_if_shared(int sharing, std::string_view what) {
  if (Process* process = program();
      process != nullptr && sharing == PTHREAD_PROCESS_SHARED && run().machine.ranks() > 1) {
    process->in_program = false;
    process->fail(
        Ending::Type::Unsupported,
        fmt::format("rank {} made a {} for several processes, which cannot be simulated", process->rank, what));
  }
}

} // namespace
} // namespace headroom::smpi

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
#pragma GCC visibility push(default)
extern "C" {

int pthread_barrierattr_setpshared(pthread_barrierattr_t* attributes, int sharing) noexcept {
  headroom::smpi::refuse_if_shared(sharing, "pthread barrier");
  return HEADROOM_NEXT(pthread_barrierattr_setpshared)(attributes, sharing);
}

int pthread_condattr_setpshared(pthread_condattr_t* attributes, int sharing) noexcept {
  headroom::smpi::refuse_if_shared(sharing, "condition variable");
  return HEADROOM_NEXT(pthread_condattr_setpshared)(attributes, sharing);
}

int sem_wait(sem_t* semaphore) {
  static const auto next = HEADROOM_NEXT(sem_wait);
  while (sem_trywait(semaphore) != 0)
    if (errno != EAGAIN || !headroom::smpi::yield_if_rank(__builtin_return_address(0))) return next(semaphore);
  return 0;
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
