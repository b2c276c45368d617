// Carries a growing use forward to the call at which it passes the limit.
#pragma once

#include "sim/core/ledger/ledger.hpp"
#include "site_resolver.hpp"

#include <span>

namespace headroom {

struct Projection {
  Rise failing;       ///< As it would be logged then.
  bool exact = false; ///< The rises repeat in a fixed pattern.
};

/// `rises` end with a growth of the leaking holding `grown`. Empty if the use does not grow.
std::optional<Projection> project(std::span<const Rise> rises, std::uint32_t grown, std::int64_t limit);

Forecast forecast_of(const Projection& projection, const SiteResolver& resolve);

} // namespace headroom
