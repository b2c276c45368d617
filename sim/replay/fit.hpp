#pragma once

#include "sim/core/mpi/run_state.hpp"

namespace headroom::replay {

/// What a reader cannot check alone: that an event fits the objects that it names. Throws trace::Error.
void check_fit(const Event& event, const RunState& state);

} // namespace headroom::replay
