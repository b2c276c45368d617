// Checks what headroom's own code must guarantee. Bad input is no such thing: that is a UserError or a trace::Error.
#pragma once

#include <stdexcept>
#include <string>

namespace headroom {

/// A defect of headroom's. It ends the command with exit code 2, and never with a verdict.
class BrokenInvariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_broken_invariant(const char* claim, const char* function) {
  throw BrokenInvariant(std::string("internal error in ") + function + ": it must hold that " + claim);
}

} // namespace headroom

/// Checked in every build. `claim` says in words what holds.
#define HEADROOM_INVARIANT(condition, claim)                                                                           \
  (__builtin_expect(static_cast<bool>(condition), 1) ? void() : ::headroom::throw_broken_invariant(claim, __func__))
