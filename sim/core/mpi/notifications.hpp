// What the latest events have caused, for the code that drives the core: a live run, a schedule or a trace reader.
#pragma once

#include "models/api/objects.hpp"

#include <cstdint>
#include <vector>

namespace headroom {

/// The driver reads them and then clears them.
struct Notifications {
  /// Sends and receives are named by their sequence number, since their ids are reused at once.
  struct Sent {
    Message message;
    std::uint64_t sequence = 0; ///< 0 for a send to MPI_PROC_NULL.
  };
  struct Match {
    std::uint64_t message;
    std::uint64_t receive;
  };
  /// The source that a rank's Nth receive from any source has matched.
  struct WildcardMatch {
    Rank rank;
    std::uint64_t wildcard;
    Rank source;
  };

  std::vector<Rank> woken;           ///< The calls of these ranks may be able to return now.
  std::vector<Sent> sent;            ///< In the order of the call's sends.
  std::vector<std::uint64_t> posted; ///< In the order of the call's receives.
  std::vector<Match> matches;
  std::vector<WildcardMatch> wildcard_matches;
  bool refused = false; ///< A model has refused the present call.

  [[nodiscard]] bool is_empty() const { return woken.empty() && sent.empty() && posted.empty() && matches.empty(); }
  void clear() {
    woken.clear();
    sent.clear();
    posted.clear();
    matches.clear();
    wildcard_matches.clear();
  }
};

} // namespace headroom
