// Who holds a resource: by call stack, and through the ownership graph.
#pragma once

#include "phrases.hpp"
#include "run_evidence.hpp"
#include "sim/core/ledger/ledger.hpp"

namespace headroom {

/// What the objects that one site made, and that are still alive, say about the program.
struct LiveObjects {
  Kind kind = Kind::None;
  std::int64_t count = 0;
  std::int64_t last_call_index = 0; ///< Of the newest.
  std::int64_t freed = 0;           ///< Alive only because something pins them.
  std::int64_t pending = 0;         ///< Requests that are not finished.
  std::int64_t variables = 0; ///< The places that the program has stored their handles in; 0 where that is not known.
  bool overwritten = false;   ///< Most of the handles were stored over an earlier one.
  bool still_used = false;    ///< Old ones were used again long after they were made.
};

/// Whether the program could still give back what a holder has taken.
enum class HandleFate : std::uint8_t {
  Lost,
  Kept,
  Unknown,   ///< The program has not given it back, and nothing shows whether it still has the handles.
  Completed, ///< Requests that the program completes, and messages that it receives.
};

/// One line of a finding's holders, with what the diagnosis needs.
struct HolderEvidence {
  Holder holder;
  Holding holding; ///< The largest, where the compiler has made several call sites of one line.
  LiveObjects population;
  HandleFate fate = HandleFate::Unknown;
  std::optional<Message> passed_over{}; ///< Of waiting messages: one that the receiver has left for later ones.
  std::optional<Site> freed_at{};       ///< Of handles that are gone by now: where the last one was freed.

  [[nodiscard]] bool is_pinned() const { return !holder.pinned_by.empty() && 2 * population.freed > population.count; }
};

/// What is known of a holding of `owner`'s. The holder's count is what it has now.
HolderEvidence evidence_on(const Holding& holding, const Resource& resource, int owner, RunEvidence& run);

/// Largest first, with the counts that `count_of` gives: by default what each has now, which adds up to the owner's
/// use.
std::vector<HolderEvidence> suspects_of(const ResourceAccount& account, int owner, RunEvidence& run,
                                        const std::function<std::int64_t(const Holding&)>& count_of = &Holding::amount);

} // namespace headroom
