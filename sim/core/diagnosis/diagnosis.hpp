// Why a resource ran out, and what to change.
#pragma once

#include "blame.hpp"

namespace headroom {

/// Sets the holders, the cause with its rivals, and the change to make, unless the model has named them.
void diagnose(Finding& finding, const Breach& breach, const std::vector<HolderEvidence>& suspects);

/// The cause and the change for holders that are known to leak.
Reason explain_leak(const HolderEvidence& suspect, std::string_view unit);
std::vector<Remedy> mend_leaks(const std::vector<HolderEvidence>& leaking, const Finding& finding);
/// How to let go of what the suspect made: "call MPI_Comm_free on each communicator ...".
std::string how_to_release(const HolderEvidence& suspect);

/// The most of a resource that the program has been seen to need.
struct Demand {
  std::int64_t amount = 0;
  bool whole_run = false;
};

/// Adds the library's own setting, and the release that mends it.
void add_library_remedies(Finding& finding, const Limit& limit, Demand demand);

/// Corrects a guess at a leak with what the rest of the run showed: `later` is the same resource's account.
void correct_from_whole_run(Finding& finding, const ResourceAccount& later, const Origin& largest);

} // namespace headroom
