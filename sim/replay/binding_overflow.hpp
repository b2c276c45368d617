#pragma once

#include "sim/core/verdict.hpp"
#include "traces/formats/trace.hpp"

namespace headroom::replay {

/// Makes a failure of the overflow that has ended a recorded job inside its language binding.
void fail_in_binding(Verdict& verdict, const trace::End& end);

} // namespace headroom::replay
