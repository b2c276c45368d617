#pragma once

#include "sim/core/support/user_error.hpp"

#include <string>

namespace headroom::test {

/// The message of the UserError that `action` throws.
template <class Action> std::string refusal_of(Action action) {
  try {
    action();
  } catch (const UserError& error) {
    return error.what();
  }
  return "(accepted)";
}

} // namespace headroom::test
