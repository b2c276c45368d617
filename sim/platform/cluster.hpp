// The platform and the host of each rank, checked before SMPI sees them: it aborts on bad input.
#pragma once

#include "machine_spec.hpp"
#include "sim/process/supervisor.hpp"

namespace headroom::platform {

/// How many ranks a job has, and on which machine.
struct JobLayout {
  int ranks = 0; ///< 0, under smpirun only: one for each host.
  MachineSpec machine{};
  std::optional<Words> smpirun_options{}; ///< Under smpirun: its --cfg and --log. Ranks are then placed its way.
};

/// What SMPI is started with.
struct Cluster {
  std::filesystem::path platform;
  std::filesystem::path hostfile; ///< A line for each rank.
  std::vector<int> node_of{};     ///< By rank, if the platform is generated.
  int ranks = 0;
  Words smpi_options{}; ///< With smpi/np and smpi/hostfile.
};

/// The shipped clusters.
Words cluster_names();

/// Writes its files into the scratch folder. Throws UserError.
Cluster prepare_cluster(const JobLayout& layout, process::Supervisor& supervisor);

} // namespace headroom::platform
