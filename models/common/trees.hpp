// The messages inside collective calls, by the classic algorithms: binomial trees, recursive doubling, rings.
#pragma once

#include "models/api/model.hpp"

namespace headroom {

/// A rank's place in a communicator.
struct Seat {
  int index = 0;
  int size = 0;
};

/// Finds seats without searching a group on every call.
class Seats {
 public:
  Seat of(const Object& communicator);

 private:
  ById<int> indices_;
};

struct Step {
  enum class Type : std::uint8_t { Send, Receive, Exchange };

  Type type = Type::Send;
  int peer = 0;           ///< A rank of the communicator.
  std::int64_t bytes = 0; ///< Of a Send.

  bool operator==(const Step&) const = default;
};

/// Whether the call has a count for each rank, as MPI_Gatherv has.
bool has_varying_counts(const Call& call);
/// The bytes for one rank in a scatter or gather, or of the whole buffer in a broadcast or reduction.
std::int64_t block_bytes(const Event& event, bool is_root);
/// The ranks in the binomial subtree of a rank that is `distance` after the root, itself included.
int subtree_size(int distance, int size);

/// Replaces `steps` with one rank's messages in a collective call on an intracommunicator, in their order.
void steps_of(const Event& event, Seat seat, std::vector<Step>& steps);

} // namespace headroom
