// The platform and the host of each rank, checked before SMPI sees them: it aborts on what it dislikes.
#pragma once

#include "options.hpp"
#include "supervisor.hpp"

namespace headroom::cli {

struct Layout {
  int ranks = 0; ///< 0, under smpirun only: one for each host.
  MachineOptions machine{};
  std::optional<Words> smpirun_options{}; ///< Its --cfg and --log. Ranks are then placed as smpirun places them.
};

struct Cluster {
  std::filesystem::path platform;
  bool generated = false;
  int ranks = 0;
  Words smpi_options{}; ///< With smpi/np and smpi/hostfile.
};

/// Writes its files into the scratch folder, over those of an earlier call. Throws UserError.
Cluster prepare_cluster(const Layout& layout, Supervisor& supervisor);

} // namespace headroom::cli
