// The context ids of all processes, and how some of those processes agree on a free one.
#pragma once

#include "models/api/event.hpp"
#include "models/common/id_bitmap.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace headroom {

enum class IdAllocation : std::uint8_t {
  HighestBit, ///< The highest common free bit of the first 32-bit word that has one.
  Lowest,     ///< The lowest common free id.
  CountOnly,  ///< The processes need not agree, so it does not matter which ids are taken.
};

class ContextIdSpace {
 public:
  /// Each of `ranks` processes has `slots` ids, of which the library takes the first `reserved`.
  ContextIdSpace(IdAllocation allocation, int ranks, std::int64_t slots, std::int64_t reserved);

  /// An id that is free on all of `ranks`. Under CountOnly that is always 0.
  [[nodiscard]] std::optional<std::int64_t> common_free_id(std::span<const Rank> ranks) const;
  void take(Rank rank, std::int64_t id);
  void release(Rank rank, std::int64_t id);

  /// A rank's first `most` ids, as in Bitmap::slots. Empty under CountOnly.
  [[nodiscard]] std::string draw(Rank rank, std::int64_t most) const;

 private:
  [[nodiscard]] const IdBitmap& bitmap_of(Rank rank) const { return bitmaps_[static_cast<std::size_t>(rank)]; }

  IdAllocation allocation_;
  std::int64_t slots_;
  std::vector<IdBitmap> bitmaps_; ///< By rank.
};

} // namespace headroom
