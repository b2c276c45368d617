#pragma once

#include "event.hpp"

#include <string>

namespace headroom {

/// What a model inherits beside Model if it matters which of its ids are taken, and not only how many.
class SlotMap {
 public:
  virtual ~SlotMap() = default;

  /// A rank's first ids, as in Bitmap::slots. Empty if the profile only counts them.
  [[nodiscard]] virtual std::string slots(Rank rank, std::int64_t most) const = 0;
};

} // namespace headroom
