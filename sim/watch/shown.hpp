#pragma once

#include "sim/core/ledger/ledger.hpp"

namespace headroom::watch {

inline constexpr std::int64_t kSomeBytes = std::int64_t{1} << 20;

/// Touches that are counted afterwards have no line, and are no step of the program's.
inline bool is_call(const Event& event) {
  return event.phase == Phase::Enter && (event.call->action != Action::Touch || event.site != 0);
}

/// Every program has some highest tag and count, and takes some memory. That alone is not worth a gauge.
inline bool is_worth_showing(const ResourceAccount& book, int owner) {
  const std::int64_t peak = book.balance(owner).peak;
  const std::optional<std::int64_t> limit = book.limit(owner).value;
  if (book.resource().level) return peak > limit.value_or(INT64_MAX) / 100;
  return peak > (!limit && book.resource().name == "node-memory" ? kSomeBytes : 0);
}

} // namespace headroom::watch
