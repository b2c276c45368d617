#include "datatypes.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <cstring>

namespace headroom::smpi {
namespace {

constexpr std::int64_t kChunk = 1 << 20;

std::size_t unsigned_size(std::int64_t bytes) { return static_cast<std::size_t>(bytes); }

} // namespace

const LayoutPtr& Buffer::byte_layout() {
  static const LayoutPtr layout = datatype_of(MPI_BYTE)->layout;
  return layout;
}

Buffer::Buffer(const void* address, std::int64_t count, MPI_Datatype datatype)
    : origin_(static_cast<std::byte*>(const_cast<void*>(address))), count_(count),
      layout_(datatype_of(datatype)->layout) {}

Buffer Buffer::of_bytes(std::byte* address, std::int64_t bytes) {
  Buffer buffer;
  buffer.origin_ = address;
  buffer.count_ = bytes;
  return buffer;
}

Buffer Buffer::allocate(std::int64_t count, MPI_Datatype datatype) {
  return Buffer(nullptr, count, datatype).with_own_memory();
}

Buffer Buffer::with_own_memory() const {
  const std::int64_t along = std::max<std::int64_t>(count_ - 1, 0) * layout_->extent();
  const std::int64_t lowest = std::min(layout_->true_lower, layout_->lower) + std::min<std::int64_t>(along, 0);
  const std::int64_t span = std::max(layout_->true_upper, layout_->upper) + std::max<std::int64_t>(along, 0) - lowest;
  Buffer made = *this;
  made.has_no_room_ = !run().memory.reserve_real(span);
  if (made.has_no_room_) return made;
  made.memory_.reset(new std::byte[unsigned_size(span)], [span](const std::byte* memory) {
    delete[] memory;
    run().memory.release_real(span);
  });
  made.origin_ = made.memory_.get() - lowest;
  return made;
}

bool Buffer::is_lost() const {
  return has_no_room_ || (run().memory.has_folded() && run().memory.is_folded(address()));
}

Buffer Buffer::slice(std::int64_t first, std::int64_t count) const {
  Buffer part = *this;
  part.origin_ += first * layout_->extent();
  part.count_ = count;
  return part;
}

Buffer Buffer::packed() const {
  if (is_lost() || bytes() == 0) return *this;
  Buffer copy = of_bytes(nullptr, bytes()).with_own_memory();
  deliver_to(copy);
  return copy;
}

Buffer Buffer::cloned() const {
  if (is_lost()) return *this;
  Buffer copy = with_own_memory();
  deliver_to(copy);
  return copy;
}

void Buffer::pack(std::int64_t first_byte, std::span<std::byte> out) const {
  std::byte* next = out.data();
  layout_->walk(0, first_byte, std::ssize(out), Layout::Granularity::Pieces,
                [&](std::int64_t offset, std::int64_t bytes, const Layout& /*element*/) {
                  std::memmove(std::exchange(next, next + bytes), origin_ + offset, unsigned_size(bytes));
                });
}

void Buffer::unpack(std::int64_t first_byte, std::span<const std::byte> in) const {
  const std::byte* next = in.data();
  layout_->walk(0, first_byte, std::ssize(in), Layout::Granularity::Pieces,
                [&](std::int64_t offset, std::int64_t bytes, const Layout& /*element*/) {
                  std::memmove(origin_ + offset, std::exchange(next, next + bytes), unsigned_size(bytes));
                });
}

void Buffer::copy_to(const Buffer& destination, std::int64_t bytes) const {
  if (bytes == 0) return;
  if (is_contiguous() && destination.is_contiguous()) {
    std::memmove(destination.address(), address(), unsigned_size(bytes));
  } else if (is_contiguous()) {
    destination.unpack(0, {address(), unsigned_size(bytes)});
  } else if (destination.is_contiguous()) {
    pack(0, {destination.address(), unsigned_size(bytes)});
  } else {
    std::vector<std::byte> chunk;
    for (std::int64_t first = 0; first < bytes; first += kChunk) {
      chunk.resize(unsigned_size(std::min(kChunk, bytes - first)));
      pack(first, chunk);
      destination.unpack(first, chunk);
    }
  }
}

int Buffer::deliver_to(const Buffer& destination) const {
  if (!is_lost() && !destination.is_lost()) copy_to(destination, std::min(bytes(), destination.bytes()));
  return bytes() > destination.bytes() ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

} // namespace headroom::smpi
