// Finds the user's program, and makes it loadable or says how to rebuild it.
#pragma once

#include "sim/process/supervisor.hpp"
#include "sim/smpi/job.hpp"

namespace headroom::launch {

/// The program cannot be simulated, but may run on its own MPI library. The message is a clause that says why.
class NotLoadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As mpirun finds a program: on the PATH, or else in the working directory.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Fills in what `job` says of the program. A copy, if one is needed, goes into the scratch folder.
void prepare_program(const std::string& name, process::Supervisor& supervisor, smpi::Job& job);

} // namespace headroom::launch
