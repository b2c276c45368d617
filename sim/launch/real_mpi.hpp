// Finds the MPI library that a command would load, and its launcher, without running the command.
#pragma once

#include "sim/process/supervisor.hpp"

namespace headroom::launch {

struct RealMpi {
  std::filesystem::path library{}; ///< Empty if none was found.
  bool has_own_launcher = false;   ///< The command is a job script.
};

RealMpi find_real_mpi(const Words& command, process::Supervisor& supervisor);
/// That of the library, or else the first on the PATH.
std::optional<std::filesystem::path> launcher_of(const std::filesystem::path& library);

} // namespace headroom::launch
