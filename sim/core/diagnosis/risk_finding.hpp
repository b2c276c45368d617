// Puts a risk into words.
#pragma once

#include "exposures.hpp"
#include "sim/core/ledger/ledger.hpp"

namespace headroom {

/// An exposure that passes a limit, or grows without one.
struct Threat {
  const Exposure* exposure = nullptr;
  const ResourceAccount* account = nullptr;
  Limit limit{};
  std::int64_t amount = 0;       ///< What it can take in this run.
  std::optional<double> times{}; ///< How many times this run's lead passes the limit.
};

Finding risk_finding(const Threat& threat, RunEvidence& run);

} // namespace headroom
