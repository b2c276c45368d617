// Which context ids of one process are taken.
#pragma once

#include "models/common/invariant.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace headroom {

class IdBitmap {
 public:
  static constexpr std::int64_t kWordBits = 32;

  [[nodiscard]] std::uint32_t word(std::size_t index) const { return index < words_.size() ? words_[index] : 0; }
  [[nodiscard]] bool is_taken(std::int64_t id) const { return (word(index_of(id)) & bit_of(id)) != 0; }
  /// The index of the first word that has a free id.
  [[nodiscard]] std::size_t first_open_word() const { return first_open_; }

  void take(std::int64_t id) {
    model_invariant(!is_taken(id), "a new context id is free on each process that takes it");
    if (index_of(id) >= words_.size()) words_.resize(index_of(id) + 1);
    words_[index_of(id)] |= bit_of(id);
    while (word(first_open_) == UINT32_MAX) ++first_open_;
  }

  void release(std::int64_t id) {
    model_invariant(is_taken(id), "a context id that is released was taken");
    words_[index_of(id)] &= ~bit_of(id);
    if (index_of(id) < first_open_) first_open_ = index_of(id);
  }

 private:
  static std::size_t index_of(std::int64_t id) { return static_cast<std::size_t>(id / kWordBits); }
  static std::uint32_t bit_of(std::int64_t id) { return std::uint32_t{1} << (id % kWordBits); }

  std::vector<std::uint32_t> words_;
  std::size_t first_open_ = 0;
};

} // namespace headroom
