// A rank sleeps in simulated time.
#include "interposition.hpp"
#include "sim/smpi/runtime/spinning.hpp"

#include <sched.h>
#include <sys/syscall.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): the C library's
// names.
namespace headroom::smpi {
namespace {

bool slept(double seconds) {
  return program() != nullptr && outside_program([&] {
           me().sleep_for(seconds);
           run().check_interrupt();
           return true;
         });
}

} // namespace
} // namespace headroom::smpi

using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

unsigned sleep(unsigned seconds) { return slept(seconds) ? 0 : HEADROOM_NEXT(sleep)(seconds); }
int usleep(useconds_t microseconds) { return slept(microseconds * 1e-6) ? 0 : HEADROOM_NEXT(usleep)(microseconds); }

int sched_yield() noexcept {
  return yield_if_rank(__builtin_return_address(0)) ? 0 : static_cast<int>(syscall(SYS_sched_yield));
}

int nanosleep(const timespec* time, timespec* left) {
  return slept(static_cast<double>(time->tv_sec) + static_cast<double>(time->tv_nsec) * 1e-9)
             ? 0
             : HEADROOM_NEXT(nanosleep)(time, left);
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
