#include "launch_name.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace headroom::recorder {
namespace {

/// Hydra tells its name for a job to the library alone. Each of its proxies is given the address of their mpiexec.
std::string hydra_address() {
  for (std::string process = std::to_string(getppid()); process != "0" && !process.empty();) {
    std::ifstream command("/proc/" + process + "/cmdline");
    for (std::string word; std::getline(command, word, '\0');)
      if (word == "--control-port" && std::getline(command, word, '\0')) return word;
    std::ifstream status("/proc/" + process + "/status");
    for (process.clear(); status >> process && process != "PPid:";) {
    }
    if (!(status >> process)) break;
  }
  return "";
}

} // namespace

std::string launch_name() {
  std::string name = hydra_address();
  for (const char* variable : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID", "ALPS_APP_ID"})
    if (const char* value = std::getenv(variable)) name += std::string(" ") + value;
  // Other launchers may start each node's ranks in a step of its own.
  const char* step =
      name.empty() && std::getenv("I_MPI_HYDRA_UUID") == nullptr ? std::getenv("SLURM_STEP_ID") : nullptr;
  return step != nullptr ? step : name;
}

} // namespace headroom::recorder
