// The algorithms that a profile can name for a collective, and one member's steps in each.
#pragma once

#include "models/api/algorithm.hpp"
#include "models/api/event.hpp"
#include "models/common/group_rank.hpp"

#include <cstdint>

namespace headroom {

/// Who talks to whom. In the trees, v is how far a member comes after the top.
enum class AlgorithmShape : std::uint8_t {
  Nothing,
  All,
  Linear,            ///< The top and each other member, in rank order. In an all-to-all, every pair at once.
  Nomial,            ///< The parent of v is v without its lowest digit in base `radix`.
  Ary,               ///< The parent of v is (v - 1) / `radix`. With a radix of 1 it is a chain.
  AscendingBinomial, ///< The parent of v is v without its highest bit.
  StridedBinary,     ///< On level L, the children of v are v + 2^L and v + 2^(L+1).
  RecursiveDoubling,
  RecursiveHalving, ///< Rabenseifner's reduction: pairs fold the members to a power of two, which then all exchange.
  Pairwise,         ///< In round R, a send to the member R ahead and a receive from the one R behind.
};

struct NamedAlgorithm {
  AlgorithmShape shape = AlgorithmShape::Nothing;
  int radix = 0;
  bool serial = false;      ///< A member deals with one child after another, rather than with all at once.
  bool reversed = false;    ///< It takes its children in the opposite order.
  bool sparse = false;      ///< Empty messages are left out.
  bool synchronous = false; ///< Data goes by synchronous sends.
  bool shared = false;      ///< The tree's messages are copies through shared memory.
  bool relayed = false;     ///< The top is rank 0, and one more message goes between it and the root.
  bool swapped = false;     ///< The root and rank 0 change places, rather than all ranks rotating.
  bool confirmed = false;   ///< Empty messages go against the data: after it on the way down, before it on the way up.
  bool together = false;    ///< On the way down, `ahead` binds every member, rather than the top alone.
  std::int64_t ahead = 0;   ///< `Algorithm::most_open_calls`.
};

/// The bytes for one member, or of the whole vector in a broadcast or reduction. In MPI_Allgatherv and a
/// reduce-scatter with counts it is the sum.
std::int64_t algorithm_bytes(const Event& event, int member);

/// Leaves `algorithm` unknown if the event lacks the root or the counts that the steps depend on.
void describe_algorithm(const NamedAlgorithm& named, const Event& event, RankAndSize caller, Algorithm& algorithm);

} // namespace headroom
