#include "models/common/context_id_space.hpp"

#include <algorithm>
#include <bit>

namespace headroom {

ContextIdSpace::ContextIdSpace(IdAllocation allocation, int ranks, std::int64_t slots, std::int64_t reserved)
    : allocation_(allocation), slots_(slots) {
  if (allocation == IdAllocation::CountOnly) return;
  IdBitmap initial;
  for (std::int64_t id = 0; id < reserved; ++id) initial.take(id);
  bitmaps_.assign(static_cast<std::size_t>(ranks), initial);
}

std::optional<std::int64_t> ContextIdSpace::common_free_id(std::span<const Rank> ranks) const {
  if (allocation_ == IdAllocation::CountOnly) return 0;
  constexpr std::int64_t kBits = IdBitmap::kWordBits;
  std::size_t index = 0;
  for (const Rank rank : ranks) index = std::max(index, bitmap_of(rank).first_open_word());
  for (;; ++index) {
    const std::int64_t first = static_cast<std::int64_t>(index) * kBits;
    if (first >= slots_) return std::nullopt;
    std::uint32_t free = slots_ - first >= kBits ? UINT32_MAX : (std::uint32_t{1} << (slots_ - first)) - 1;
    for (const Rank rank : ranks) free &= ~bitmap_of(rank).word(index);
    if (free == 0) continue;
    return first +
           (allocation_ == IdAllocation::HighestBit ? kBits - 1 - std::countl_zero(free) : std::countr_zero(free));
  }
}

void ContextIdSpace::take(Rank rank, std::int64_t id) {
  if (allocation_ != IdAllocation::CountOnly) bitmaps_[static_cast<std::size_t>(rank)].take(id);
}

void ContextIdSpace::release(Rank rank, std::int64_t id) {
  if (allocation_ != IdAllocation::CountOnly) bitmaps_[static_cast<std::size_t>(rank)].release(id);
}

std::string ContextIdSpace::draw(Rank rank, std::int64_t most) const {
  std::string slots;
  if (allocation_ == IdAllocation::CountOnly) return slots;
  for (std::int64_t id = 0; id < std::min(slots_, most); ++id) slots += bitmap_of(rank).is_taken(id) ? '#' : '.';
  return slots;
}

} // namespace headroom
