// A program's own handler for SIGSEGV.
#include "interposition.hpp"
#include "sim/smpi/runtime/signals.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): the C library's
// names.
using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

// Closed pages fault with SIGSEGV, so a handler of the program's comes after the layer's.
int sigaction(int number, const struct sigaction* action, struct sigaction* previous) noexcept {
  static const auto next = HEADROOM_NEXT(sigaction);
  if (number != SIGSEGV || program() == nullptr) return next(number, action, previous);
  if (previous != nullptr) *previous = programs_fault_handler();
  if (action != nullptr) programs_fault_handler() = *action;
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (number != SIGSEGV || program() == nullptr) return HEADROOM_NEXT(signal)(number, handler);
  programs_fault_handler().sa_flags = 0;
  return std::exchange(programs_fault_handler().sa_handler, handler);
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
