#pragma once

#include "sim/core/support/user_error.hpp"

#include <cerrno>
#include <cstring>
#include <string>

namespace headroom::process {

/// Gives the result of a system call, or throws UserError with "cannot ACTION" and the cause.
template <class Result> Result checked(Result result, const char* action) {
  if (result >= 0) return result;
  const std::string cause = std::strerror(errno);
  throw UserError(std::string("cannot ") + action + ": " + cause);
}

} // namespace headroom::process
