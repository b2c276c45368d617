// Large blocks are the run's to place and to charge. All others are the C library's.
#include "allocation.hpp"
#include "interposition.hpp"

#include <malloc.h>

#include <bit>
#include <cerrno>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): the C library's
// names.
extern "C" {
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* block, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void* block);
}

namespace headroom::smpi {

void* libc::allocate(std::size_t bytes, std::size_t alignment, bool zeroed) {
  if (alignment != 0) return __libc_memalign(alignment, bytes);
  return zeroed ? __libc_calloc(1, bytes) : __libc_malloc(bytes);
}

void libc::free(void* block) { __libc_free(block); }

} // namespace headroom::smpi

namespace headroom::smpi {
namespace {

void* allocate(std::size_t bytes, std::size_t alignment, bool zeroed) {
  if (bytes < kLargeBlock || program() == nullptr) return libc::allocate(bytes, alignment, zeroed);
  return outside_program([&] { return run().memory.allocate(bytes, alignment, zeroed); });
}

/// Folded blocks start at a page, and have no header for malloc_usable_size to read.
bool may_be_large(void* block) {
  return block != nullptr && Run::started != nullptr &&
         (reinterpret_cast<std::uintptr_t>(block) % 4096 == 0 || malloc_usable_size(block) >= kLargeBlock);
}

} // namespace
} // namespace headroom::smpi

using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t bytes) noexcept { return allocate(bytes, 0, false); }
void* memalign(size_t alignment, size_t bytes) noexcept { return allocate(bytes, alignment, false); }
void* aligned_alloc(size_t alignment, size_t bytes) noexcept { return allocate(bytes, alignment, false); }

void* calloc(size_t count, size_t bytes) noexcept {
  size_t total = 0;
  return __builtin_mul_overflow(count, bytes, &total) ? __libc_calloc(count, bytes) : allocate(total, 0, true);
}

int posix_memalign(void** place, size_t alignment, size_t bytes) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* block = allocate(bytes, alignment, false);
  if (block != nullptr) *place = block;
  return block != nullptr ? 0 : ENOMEM;
}

void free(void* block) noexcept {
  if (!may_be_large(block) || !outside_program([&] { return run().memory.free(block); })) __libc_free(block);
}

void* realloc(void* block, size_t bytes) noexcept {
  const auto known = may_be_large(block) ? run().memory.size_of(block) : std::nullopt;
  if (known) return outside_program([&] { return run().memory.resize(block, bytes); });
  if (bytes < kLargeBlock || program() == nullptr) return __libc_realloc(block, bytes);
  void* larger = allocate(bytes, 0, false);
  if (larger == nullptr || block == nullptr) return larger;
  std::memcpy(larger, block, std::min(bytes, malloc_usable_size(block)));
  __libc_free(block);
  return larger;
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
