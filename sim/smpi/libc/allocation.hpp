// The C library's own allocator, behind the one that this layer puts in its place.
#pragma once

#include <cstddef>

namespace headroom::smpi::libc {

/// An `alignment` of 0 is malloc's.
void* allocate(std::size_t bytes, std::size_t alignment, bool zeroed);
void free(void* block);

} // namespace headroom::smpi::libc
