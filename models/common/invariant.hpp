// Checks what a model's own code must guarantee. No program, trace or profile may be able to break such a claim.
#pragma once

#include <stdexcept>
#include <string>

namespace headroom {

/// Checked in every build. `claim` says in words what holds.
inline void model_invariant(bool holds, const char* claim) {
  if (!holds) [[unlikely]]
    throw std::logic_error(std::string("internal error in a model: it must hold that ") + claim);
}

} // namespace headroom
