// Memory for the records that each message and request needs. Only the rank that runs uses it, so it needs no lock.
#pragma once

#include <memory>
#include <utility>

namespace headroom::smpi {

template <class Value> struct PoolAllocator {
  using value_type = Value; // NOLINT(readability-identifier-naming): the standard's name.

  PoolAllocator() = default;
  template <class Other> explicit PoolAllocator(const PoolAllocator<Other>& /*other*/) {}
  bool operator==(const PoolAllocator&) const = default;

  Value* allocate(std::size_t count) {
    if (count != 1 || first_free == nullptr) return std::allocator<Value>().allocate(count);
    return static_cast<Value*>(std::exchange(first_free, *static_cast<void**>(first_free)));
  }
  void deallocate(Value* place, std::size_t count) {
    if (count != 1) return std::allocator<Value>().deallocate(place, count);
    void* const freed = place;
    *static_cast<void**>(freed) = std::exchange(first_free, freed);
  }

  static inline void* first_free = nullptr;
};

template <class Value> std::shared_ptr<Value> make_pooled() {
  return std::allocate_shared<Value>(PoolAllocator<Value>());
}

} // namespace headroom::smpi
