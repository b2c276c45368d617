#pragma once

#include "sim/core/verdict.hpp"

namespace headroom {

/// What turns a run without a failure into exit 4.
struct FailOn {
  bool leak = false;
};

/// 3 for a limit, else 1 for a failure of the program's own, else 4, else 5 for cut events, else 0.
int exit_code(const Report& report, FailOn fail_on = {});

} // namespace headroom
