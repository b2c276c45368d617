// Where messages can pile up if a rank falls behind, as the program's own order has it, whatever the library.
#pragma once

#include "run_evidence.hpp"

namespace headroom {

class Flow;

/// The messages that can be in one place at once.
struct Exposure {
  struct Part {
    const Flow* flow = nullptr;
    std::int64_t messages = 0;
    bool grows = false; ///< With the length of the run, as nothing holds their sender back.
    /// Of nonblocking sends that the program completes late or never: so many bursts each leave their requests behind.
    double bursts = 1;
    bool bursts_grow = false;
  };

  Backlog::Place place = Backlog::Place::Receiver;
  Rank owner = 0;
  std::vector<Part> parts{}; ///< The one to blame first.
  /// The most at once, where the parts need not all be at their most together. Only for an exposure that does not grow.
  std::optional<Backlog> peak{};
  view::AttachedBuffer buffer{};
  bool is_upper_bound = false; ///< Something holds the sender back, by a path that was not followed.

  [[nodiscard]] bool grows() const { return parts.front().grows || parts.front().bursts_grow; }
};

/// Empty if the order was not followed.
std::vector<Exposure> exposures_of(RunEvidence& run);

} // namespace headroom
