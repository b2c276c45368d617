// Runs a user's job as if the shell had started it: on headroom's terminal and streams, and without a time limit.
#pragma once

#include "sim/core/support/words.hpp"

namespace headroom::process {

/// Gives the job's exit status as a shell would. SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGUSR2 are passed on to the
/// job, and do not end headroom. Throws UserError if the command cannot be started.
int run_foreground_job(const Words& command);

} // namespace headroom::process
