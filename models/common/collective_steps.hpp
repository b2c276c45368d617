// The messages inside collective calls, by the classic algorithms: binomial trees, recursive doubling, rings.
#pragma once

#include "models/api/event.hpp"
#include "models/common/group_rank.hpp"

#include <cstdint>
#include <vector>

namespace headroom {

enum class StepType : std::uint8_t { Send, Receive, Exchange };

/// One point-to-point operation of one rank inside a collective call.
struct CollectiveStep {
  StepType type = StepType::Send;
  int peer = 0;           ///< A rank of the communicator.
  std::int64_t bytes = 0; ///< Of a Send.

  bool operator==(const CollectiveStep&) const = default;
};

/// The bytes for one rank in a scatter or gather, or of the whole buffer in a broadcast or reduction.
std::int64_t block_bytes(const Event& event, bool is_root);
/// The ranks in the binomial subtree of a rank that is `distance` after the root, itself included.
int subtree_size(int distance, int size);

/// Replaces `steps` with one rank's messages in a collective call on an intracommunicator, in their order.
/// A neighborhood collective gets none.
void collective_steps(const Event& event, RankAndSize caller, std::vector<CollectiveStep>& steps);

} // namespace headroom
