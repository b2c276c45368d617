// Blocks for the copies of eager messages. Most have the size of the one before, whose block is still in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace headroom::smpi {

class SpareBlocks {
 public:
  using Block = std::unique_ptr<std::byte[]>;

  Block take(std::int64_t bytes) {
    if (bytes != bytes_ || blocks_.empty())
      return std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(bytes));
    Block block = std::move(blocks_.back());
    blocks_.pop_back();
    return block;
  }

  void give_back(Block block, std::int64_t bytes) {
    if (bytes != bytes_) blocks_.clear();
    bytes_ = bytes;
    if (blocks_.size() < kMostBlocks && std::ssize(blocks_) * bytes + bytes <= kMostBytes)
      blocks_.push_back(std::move(block));
  }

 private:
  static constexpr std::size_t kMostBlocks = 1024;
  static constexpr std::int64_t kMostBytes = 4 << 20;

  std::vector<Block> blocks_; ///< All of `bytes_`.
  std::int64_t bytes_ = 0;
};

} // namespace headroom::smpi
