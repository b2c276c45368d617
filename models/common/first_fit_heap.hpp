// The allocator of a buffer that was attached for buffered sends.
#pragma once

#include "models/common/sizes.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

namespace headroom {

/// How a library lays a message out in the heap.
struct BlockFormat {
  std::int64_t header = 0;
  std::int64_t alignment = 1;
  bool always_pads = false; ///< Data that is aligned already is padded too, and so is the start of the heap.

  /// The size of the block for a message of `bytes`.
  [[nodiscard]] std::int64_t block_size(std::int64_t bytes) const {
    return std::max<std::int64_t>(header + round_up(bytes + (always_pads ? 1 : 0), alignment), 1);
  }
  /// The smallest gap that takes that message.
  [[nodiscard]] std::int64_t smallest_gap(std::int64_t bytes) const {
    return always_pads ? block_size(bytes) : header + bytes;
  }
};

struct HeapBlock {
  std::int64_t start = 0;
  std::int64_t size = 0;
};

class FirstFitHeap {
 public:
  FirstFitHeap() = default;
  FirstFitHeap(std::int64_t size, const BlockFormat& format);

  /// The bytes that blocks can take.
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }

  /// A block for a message of `bytes`, from the first gap that is large enough.
  std::optional<HeapBlock> allocate(std::int64_t bytes);
  void release(const HeapBlock& block);

 private:
  using GapMap = std::map<std::int64_t, std::int64_t>; ///< Sizes by start.

  void join_with_next(GapMap::iterator gap);

  BlockFormat format_;
  std::int64_t capacity_ = 0;
  GapMap gaps_;
};

} // namespace headroom
