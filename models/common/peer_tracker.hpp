// Whom each rank has exchanged messages with, in its own sends and inside collective and one-sided calls.
#pragma once

#include "models/api/model.hpp"
#include "models/common/collective_steps.hpp"
#include "models/common/group_rank.hpp"

#include <algorithm>
#include <vector>

namespace headroom {

class PeerTracker {
 public:
  explicit PeerTracker(Context& context) : context_(context) {}

  /// Adds the events that `peers_in` needs, and the program's own sends.
  static void add_interests(Interests& interests);

  /// The ranks that the caller reaches inside a call. The result is valid until the next call of this.
  const std::vector<Rank>& peers_in(const Event& event);

  [[nodiscard]] bool is_connected(Rank rank, Rank peer) const {
    if (connected_.empty()) return false;
    const PeerSet& own = connected_[static_cast<std::size_t>(rank)];
    return own.bitmap.empty() ? std::ranges::binary_search(own.sorted, peer)
                              : own.bitmap[static_cast<std::size_t>(peer)];
  }
  /// They are not connected yet.
  void connect(Rank rank, Rank peer);

 private:
  /// In whichever form is smaller, as bitmaps alone take the square of the ranks.
  struct PeerSet {
    std::vector<Rank> sorted;
    std::vector<bool> bitmap;
  };

  Context& context_;
  std::vector<PeerSet> connected_;
  GroupRankCache group_ranks_;
  std::vector<CollectiveStep> steps_;
  std::vector<Rank> peers_;
};

} // namespace headroom
