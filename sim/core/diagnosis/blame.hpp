// Who holds a resource: by call stack, and through the ownership graph.
#pragma once

#include "phrases.hpp"
#include "sim/core/ledger/ledger.hpp"
#include "sim/core/mpi/run_state.hpp"
#include "site_resolver.hpp"

namespace headroom {

/// What the objects that one site made, and that are still alive, say about the program.
struct LiveObjects {
  Kind kind = Kind::None;
  std::int64_t count = 0;
  std::int64_t last_call_index = 0; ///< Of the newest.
  std::int64_t freed = 0;           ///< Alive only because something pins them.
  std::int64_t pending = 0;         ///< Requests that are not finished.
  std::int64_t variables = 0;       ///< The places that their handles were stored in; 0 where that is not known.
  bool overwritten = false;         ///< Most of the handles were stored over an earlier one.
  bool still_used = false;          ///< Most of the old ones were used again long after they were made.
};

/// One line of a finding's holders, with what the diagnosis needs.
struct HolderEvidence {
  Holder holder;
  Holding holding; ///< The largest, where the compiler has made several call sites of one line.
  LiveObjects population;
  std::optional<Message> passed_over{}; ///< Of waiting messages: one that the receiver has left for later ones.
};

/// Largest first. Their counts add up to the owner's use.
std::vector<HolderEvidence> suspects_of(const ResourceAccount& account, int owner, const RunState& state,
                                        const SiteResolver& resolve);

} // namespace headroom
