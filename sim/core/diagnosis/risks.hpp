// Whether some other legal timing, in this run or a longer one, would pass a profile's limits.
#pragma once

#include "exposures.hpp"
#include "sim/core/ledger/ledger.hpp"

namespace headroom {

struct Risks {
  std::vector<Finding> findings{};
  std::vector<Unjudged> unjudged{};
  bool are_within_limits = false; ///< Every backlog is bounded, and known to fit.
  Timings timings = Timings::Observed;
};

struct LibraryAtEnd {
  const AccountList& accounts;
  const std::vector<const Model*>& models;
  const Machine& machine;
};

Risks find_risks(const std::vector<Exposure>& exposures, const LibraryAtEnd& library, RunEvidence& run);

/// For a verdict that has its other findings and all else that is unjudged.
void add_risks(Verdict& verdict, Risks risks);

} // namespace headroom
