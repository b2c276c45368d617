#pragma once

#include "sim/core/mpi/run_state.hpp"

namespace headroom {

/// Whom and what a call that cannot finish waits for, as in a deadlock's finding but without the site.
Wait wait_in(const OpenCall& call, const RunState& state);

} // namespace headroom
