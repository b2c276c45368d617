// Whether a holder's use rises with a loop, and whether that loop is the one that a longer run repeats more often.
// docs/diagnosis.md gives the reasons for each rule.
#pragma once

#include "blame.hpp"

namespace headroom {

enum class GrowthShape : std::uint8_t {
  Flat,     ///< It grew in no loop, or only in the first rounds of one.
  Stopped,  ///< The loop has gone on without it.
  Doubtful, ///< It has slowed down, or has grown too seldom or too late to tell.
  Rising,   ///< It has kept pace with the loop to the loop's end.
};

GrowthShape shape_of(const Holding& holding, RunEvidence& run);

enum class GrowthVerdict : std::uint8_t { None, Undecided, Grows };

/// What one run can say about whether a longer one would need more.
GrowthVerdict growth_verdict(const Holding& holding, HandleFate fate, RunEvidence& run);

} // namespace headroom
