// What to change, in terms of the calls that the user has made.
#pragma once

#include "blame.hpp"

namespace headroom {

/// "MPI_Comm_dup at halo.c:88", or "KSPSolve at heat.c:10" where a library has called MPI.
std::string line_of(const Holder& holder);

/// How to let go of what the suspect made: "call MPI_Comm_free on each communicator ...".
std::string how_to_release(const HolderEvidence& suspect);

/// One remedy for each line of the user's, with the use that is left after it.
std::vector<Remedy> leak_remedies(const std::vector<HolderEvidence>& leaking, const Finding& finding);
Remedy reduce_demand(const HolderEvidence& suspect, const Finding& finding);
Remedy hold_sender_back(const HolderEvidence& suspect, const Finding& finding);

/// The most of a resource that the program has been seen to need.
struct Demand {
  std::int64_t amount = 0;
  bool whole_run = false;
};

/// Adds the library's own setting, and the release that mends it.
void add_library_remedies(Finding& finding, const Limit& limit, Demand demand);

} // namespace headroom
