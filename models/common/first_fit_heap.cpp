#include "models/common/first_fit_heap.hpp"

#include "models/common/invariant.hpp"

#include <iterator>

namespace headroom {

FirstFitHeap::FirstFitHeap(std::int64_t size, const BlockFormat& format)
    : format_(format), capacity_(size - (format.always_pads ? format.alignment : 0)) {
  if (capacity_ > 0) gaps_[0] = capacity_;
}

std::optional<HeapBlock> FirstFitHeap::allocate(std::int64_t bytes) {
  constexpr std::int64_t kSmallestData = 8;
  const std::int64_t needed = format_.smallest_gap(bytes);
  const auto found = std::ranges::find_if(gaps_, [&](const auto& gap) { return gap.second >= needed; });
  if (found == gaps_.end()) return std::nullopt;
  const auto [start, size] = *found;
  gaps_.erase(found);
  const std::int64_t used = format_.block_size(bytes);
  // A remainder that could hold no other message goes with the block.
  if (size - used < format_.header + kSmallestData) return HeapBlock{start, size};
  gaps_[start + used] = size - used;
  return HeapBlock{start, used};
}

void FirstFitHeap::release(const HeapBlock& block) {
  const auto [gap, is_new] = gaps_.emplace(block.start, block.size);
  model_invariant(is_new && block.start + block.size <= capacity_, "a released block is in use in this heap");
  join_with_next(gap);
  if (gap != gaps_.begin()) join_with_next(std::prev(gap));
}

void FirstFitHeap::join_with_next(GapMap::iterator gap) {
  const auto next = std::next(gap);
  if (next == gaps_.end() || gap->first + gap->second != next->first) return;
  gap->second += next->second;
  gaps_.erase(next);
}

} // namespace headroom
