// A model's answer. A live run enacts it; a survey or a replay only notes it.
#pragma once

#include "finding.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headroom {

/// The limit that was hit. The core adds the call, the holders and the diagnosis, and makes a Finding.
struct Breach {
  FindingKind kind = FindingKind::Exhausted;
  const Account* account = nullptr;
  int owner = 0;
  std::int64_t requested = 0;
  std::string summary{}; ///< What follows the call's name in the headline: "cannot get a context id".

  std::optional<Limit> limit{};         ///< Where it is not the account's.
  std::optional<std::int64_t> in_use{}; ///< Where it is not the account's; then no holders are listed.
  std::optional<Certainty> certainty{}; ///< By default `timing` if unexpected messages had a part in it.
  std::optional<Reason> cause{};        ///< By default inferred from the holders.
  std::string remedy{};                 ///< A sentence on what to change, where the model knows best.
  std::optional<std::int64_t> true_value{};
  std::optional<std::int64_t> wrapped_value{};
  std::vector<Bitmap> bitmaps{};
  std::vector<std::string> notes{};
};

struct Decision {
  /// The ranks that it applies to; by default the caller. It takes effect in the MPI call that a rank is inside,
  /// or else in the rank's next call. A Kill or a Fault takes effect at once.
  std::vector<Rank> ranks{};
  bool next_call = false; ///< It takes effect only after the present call, even on a rank that is inside one.

  /// On each of those ranks, the first whose `calls` include that call applies.
  std::vector<Reaction> reactions{};
  std::vector<std::pair<std::string, std::string>> fields{}; ///< Values for the {names} in a reaction's text.
  std::optional<Breach> breach{};
};

} // namespace headroom
