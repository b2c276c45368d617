// What the diagnosis may ask about a run as it stands. The run must not go on while this is in use.
#pragma once

#include "phases.hpp"
#include "sim/core/mpi/run_state.hpp"
#include "sim/core/support/words.hpp"
#include "site_resolver.hpp"

#include <map>

namespace headroom {

/// Objects that are alive, oldest first.
using Survivors = std::vector<const ObjectRecord*>;

class RunEvidence {
 public:
  /// `command` is the program's command line, if it is known.
  RunEvidence(const RunState& run_state, const SiteResolver& resolver, bool has_finished, const Words& command = {});

  /// Equal for call stacks that have the same source lines: all of them, and the blamed one.
  struct LineNumbers {
    int of_stack = 0;
    int of_line = 0;
  };

  LineNumbers lines_of(SiteId site);
  const Phases& phases(Rank rank);
  /// What a call has made on a rank, without the request that a nonblocking constructor returns beside it.
  const Survivors& survivors(Rank rank, const Origin& origin);
  /// The requests that no call has completed or freed, by rank and call.
  const std::vector<Survivors>& dropped_requests();

  const RunState& state;
  const SiteResolver& resolve;
  const bool finished; ///< Otherwise the program might yet have freed anything.

 private:
  using ByOrigin = std::map<std::pair<SiteId, const Call*>, Survivors>;

  std::vector<std::int64_t> stated_numbers_;
  std::map<SiteId, LineNumbers> lines_;
  std::map<std::string, int> numbers_; ///< Of the texts of frames, and of series of their numbers.
  std::map<Rank, Phases> phases_;
  std::map<Rank, ByOrigin> survivors_;
  std::optional<std::vector<Survivors>> dropped_requests_;
};

} // namespace headroom
