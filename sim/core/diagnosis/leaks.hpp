// What one run shows of growth: leaks, which rise with its loop, and what is merely unfreed.
#pragma once

#include "run_evidence.hpp"
#include "sim/core/ledger/ledger.hpp"

namespace headroom {

/// Warnings first, the soonest forecast leading; then the notes.
std::vector<Finding> find_leaks(const AccountList& accounts, RunEvidence& run);

/// Sorts findings of kind leak in that order, and keeps the first on each line of the user's.
std::vector<Finding> most_urgent_by_line(std::vector<Finding> leaks);

} // namespace headroom
