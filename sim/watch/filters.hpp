// Which events and resources --watch and --steps show.
#pragma once

#include "sim/core/ledger/ledger.hpp"

namespace headroom::watch {

inline constexpr std::int64_t kLeastShownBytes = std::int64_t{1} << 20;

/// Whether the event starts a call of the program's. A touch without a site was only counted afterwards, and is none.
inline bool is_call(const Event& event) {
  return event.phase == Phase::Enter && (event.call->action != Action::Touch || event.site != 0);
}

/// Every program has some highest tag and count, and takes some memory. That alone is not worth a gauge.
inline bool is_worth_showing(const ResourceAccount& account, int owner) {
  const std::int64_t peak = account.balance(owner).peak;
  const std::optional<std::int64_t> limit = account.limit(owner).value;
  if (account.resource().level) return peak > limit.value_or(INT64_MAX) / 100;
  return peak > (!limit && account.resource().name == "node-memory" ? kLeastShownBytes : 0);
}

} // namespace headroom::watch
