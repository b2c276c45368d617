#pragma once

#include <stdexcept>

namespace headroom {

/// headroom cannot do the job: the message names the cause, and the exit code is 2.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

} // namespace headroom
