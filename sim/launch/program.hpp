// Finds the user's program, and makes it loadable or says how to rebuild it.
#pragma once

#include "sim/process/supervisor.hpp"
#include "sim/smpi/job.hpp"

namespace headroom::launch {

/// Fills in what `job` says of the program. A copy, if one is needed, goes into the scratch folder.
void prepare_program(const std::string& name, process::Supervisor& supervisor, smpi::Job& job);

} // namespace headroom::launch
