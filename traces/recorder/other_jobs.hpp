// Communicators and windows that have members outside MPI_COMM_WORLD, as after MPI_Comm_spawn.
#pragma once

#include "models/api/event.hpp"

#include <unordered_set>

namespace headroom::recorder {

/// The other processes are not in the trace. So calls with them keep what they take on this rank, and wait for nobody.
class OtherJobs {
 public:
  /// For each call as it is entered.
  void leave_out(Event& event);

 private:
  std::unordered_set<Handle> shared_;
};

} // namespace headroom::recorder
