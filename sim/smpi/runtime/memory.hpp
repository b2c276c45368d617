// The program's large blocks: charged in full to its simulated node, and folded if the real machine is too small.
#pragma once

#include "models/api/event.hpp"

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>

namespace headroom::smpi {

inline constexpr std::size_t kLargeBlock = 64 << 10;

/// Pages that cost nothing until they are touched, or null.
std::byte* map_untouched(std::size_t bytes);

class Process;

class Memory {
 public:
  Memory();

  /// The calling rank's models hear of a large block, and may end the job here.
  void* allocate(std::size_t bytes, std::size_t alignment, bool zeroed);
  /// For memory that the models hear of in another way.
  void* allocate_uncharged(std::size_t bytes) { return place({bytes}, 0, true); }
  /// For one of these blocks. As in the C library, the old and the new one never count together.
  void* resize(void* block, std::size_t bytes);
  /// False if the block is not one of these.
  bool free(void* block);
  [[nodiscard]] std::optional<std::size_t> size_of(const void* block);

  [[nodiscard]] bool is_folded(const void* address);
  [[nodiscard]] bool has_folded() const { return has_folded_; }
  /// Maps one small piece of real memory over a range again and again.
  void fold(std::byte* start, std::size_t bytes);

  /// What headroom may still use of the real machine, so that it never swaps.
  [[nodiscard]] std::int64_t real_room() const { return real_room_; }
  void take_real(std::int64_t bytes) { real_room_ -= bytes; }
  void release_real(std::int64_t bytes) { real_room_ += bytes; }
  /// Takes the bytes if there is room. If not, the data is lost, as in a folded block.
  bool reserve_real(std::int64_t bytes);

 private:
  struct Block {
    std::size_t bytes = 0;
    bool folded = false;
    Rank rank = 0;
    Handle handle = kNoHandle;
    bool is_mapped = false; ///< It was folded from the start, and is not the C library's.
  };

  void let_others_allocate(Process& process, std::size_t bytes) const;
  void fold_real_blocks(std::size_t smallest);
  void* place(Block block, std::size_t alignment, bool zeroed);
  std::optional<Block> forget(void* block);
  static void release(void* start, const Block& block);

  std::recursive_mutex mutex_; // Any thread of the program may free.
  std::map<const std::byte*, Block> blocks_;
  std::int64_t real_room_;
  std::int64_t first_room_ = real_room_;
  std::size_t smallest_folded_ = SIZE_MAX;
  int fold_file_ = -1;
  bool has_folded_ = false;
};

} // namespace headroom::smpi
