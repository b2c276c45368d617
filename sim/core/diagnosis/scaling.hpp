// Forecasts each resource's peak in a large job from runs of a few small ones.
#pragma once

#include "sim/core/verdict.hpp"

#include <vector>

namespace headroom {

/// One profile's verdict on one small run.
struct Observation {
  int ranks = 0;
  int per_node = 0; ///< Ranks on the fullest node.
  Verdict verdict;
};

struct JobShape {
  int ranks = 0;
  int per_node = 0; ///< Ranks on a full node.
};

/// Runs that fill their nodes as `target` does show the growth up to one full node. Runs with the fewest
/// ranks on a node show the growth beyond it. The limits are those of `reference`, where it has them.
Scaling fit_scaling(const std::vector<Observation>& observations, const Verdict& reference, JobShape target);

} // namespace headroom
