// What is still held when a run ends: leaks, which grow, and what is merely unfreed.
#pragma once

#include "sim/core/ledger/ledger.hpp"
#include "sim/core/mpi/run_state.hpp"
#include "site_resolver.hpp"

namespace headroom {

/// Warnings first, the soonest forecast leading. If the run has not `finished`, the program might
/// yet have freed everything: then only long growth counts, and nothing is called unfreed.
std::vector<Finding> find_leaks(const AccountList& accounts, const RunState& state, const SiteResolver& resolve,
                                bool finished);

} // namespace headroom
