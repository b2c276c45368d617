#include "datatypes.hpp"

#include "process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <unordered_set>

namespace headroom::smpi {
namespace {

constexpr int kSizeBits = 31;

std::int64_t size_of(MPI_Datatype datatype) {
  MPI_Count size = 0;
  if (datatype != MPI_DATATYPE_NULL) PMPI_Type_size_x(datatype, &size);
  return size;
}

std::shared_ptr<bool> keep(MPI_Datatype datatype) {
  auto& freed = me().datatypes[datatype].freed;
  if (!freed)
    freed.reset(new bool(false), [datatype](const bool* by_program) mutable {
      if (*by_program) PMPI_Type_free(&datatype);
      delete by_program;
    });
  return freed;
}

} // namespace

// SMPI's predefined datatypes are its global variables, and all others are on the heap.
bool Process::is_predefined(MPI_Datatype datatype) {
  static std::unordered_set<MPI_Datatype> seen;
  if (datatype == MPI_INT || datatype == MPI_DOUBLE || datatype == MPI_BYTE || seen.contains(datatype)) return true;
  Dl_info place;
  if (datatype == MPI_DATATYPE_NULL || handles.find(Kind::Datatype, capture::key_of(datatype)) != kNoHandle ||
      dladdr(datatype, &place) == 0 || place.dli_saddr != datatype)
    return false;
  seen.insert(datatype);
  return true;
}

Buffer::Buffer(const void* address, std::int64_t count, MPI_Datatype datatype)
    : address_(static_cast<std::byte*>(const_cast<void*>(address == MPI_BOTTOM ? nullptr : address))), count_(count),
      element_size_(size_of(datatype)) {
  if (element_size_ == 0 || me().is_predefined(datatype)) return;
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  PMPI_Type_get_extent(datatype, &lower, &extent);
  // SMPI cannot pack so large an element. Programs make such types to send plain arrays.
  if (element_size_ > INT_MAX && extent == element_size_) return;
  if (element_size_ > INT_MAX)
    me().fail(Ending::Type::Unsupported, "a datatype with gaps and more than 2 GiB of data cannot be simulated");
  derived_ = datatype;
  keeps_datatype_ = keep(datatype);
}

Buffer Buffer::of_bytes(std::byte* address, std::int64_t bytes) {
  Buffer buffer;
  buffer.address_ = address;
  buffer.count_ = bytes;
  return buffer;
}

void Buffer::copy_to(const Buffer& destination, std::int64_t bytes) const {
  if (bytes == 0) return;
  if (derived_ == nullptr && destination.derived_ == nullptr) {
    std::memmove(destination.address_, address_, static_cast<std::size_t>(bytes));
  } else if (derived_ == nullptr) {
    destination.unpack(address_, bytes);
  } else if (destination.derived_ == nullptr && bytes % element_size_ == 0) {
    pack(destination.address_, bytes);
  } else {
    const std::int64_t whole = (bytes + element_size_ - 1) / element_size_ * element_size_;
    const auto packed = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(whole));
    pack(packed.get(), whole);
    of_bytes(packed.get(), bytes).copy_to(destination, bytes);
  }
}

/// MPI_Pack counts bytes in an int. `step` gets the first element of a piece, their number, and the packed offset.
template <class Step> void Buffer::in_pieces(std::int64_t elements, Step step) const {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  PMPI_Type_get_extent(derived_, &lower, &extent);
  const std::int64_t most = INT_MAX / element_size_;
  for (std::int64_t done = 0; done < elements; done += most) {
    std::byte* first = address_ + done * extent;
    step(first != nullptr ? first : MPI_BOTTOM, static_cast<int>(std::min(most, elements - done)),
         done * element_size_);
  }
}

void Buffer::pack(std::byte* out, std::int64_t bytes) const {
  in_pieces(bytes / element_size_, [&](const void* first, int count, std::int64_t offset) {
    int position = 0;
    PMPI_Pack(first, count, derived_, out + offset, static_cast<int>(count * element_size_), &position, MPI_COMM_WORLD);
  });
}

void Buffer::unpack(const std::byte* in, std::int64_t bytes) const {
  const std::int64_t elements = (bytes + element_size_ - 1) / element_size_;
  std::vector<std::byte> padded;
  if (bytes % element_size_ != 0) { // The message ends inside an element, whose rest must stay as it is.
    padded.resize(static_cast<std::size_t>(elements * element_size_));
    pack(padded.data(), std::ssize(padded));
    in = static_cast<std::byte*>(std::memcpy(padded.data(), in, static_cast<std::size_t>(bytes)));
  }
  in_pieces(elements, [&](void* first, int count, std::int64_t offset) {
    int position = 0;
    PMPI_Unpack(in + offset, static_cast<int>(count * element_size_), &position, first, count, derived_,
                MPI_COMM_WORLD);
  });
}

void set_bytes(MPI_Status& status, std::int64_t bytes) {
  status.count = static_cast<int>(bytes & INT_MAX);
  status.cancelled = static_cast<int>(bytes >> kSizeBits << 1) | (status.cancelled & 1);
}

std::int64_t bytes_of(const MPI_Status& status) {
  return std::int64_t{status.cancelled >> 1} << kSizeBits | status.count;
}

int Type_size(MPI_Datatype datatype, int* size) {
  const std::int64_t bytes = size_of(datatype);
  *size = bytes > INT_MAX ? MPI_UNDEFINED : static_cast<int>(bytes);
  return MPI_SUCCESS;
}

int Type_dup(MPI_Datatype oldtype, MPI_Datatype* newtype) {
  if (const int error = PMPI_Type_dup(oldtype, newtype); error != MPI_SUCCESS) return error;
  Process& process = me();
  return process.keyvals.copy(process.datatypes[oldtype].attributes, oldtype, process.datatypes[*newtype].attributes);
}

int Type_free(MPI_Datatype* datatype) {
  Process& process = me();
  const auto known = process.datatypes.find(*datatype);
  // A query can have returned the same datatype again, and SMPI would take it away under the other handles.
  const capture::Key key = capture::key_of(*datatype);
  const Handle handle = process.handles.take(Kind::Datatype, key);
  const bool is_last = process.handles.find(Kind::Datatype, key) == kNoHandle;
  process.handles.assign(Kind::Datatype, key, handle);
  if (is_last && known == process.datatypes.end()) return PMPI_Type_free(datatype);
  if (is_last) {
    if (const int error = process.keyvals.clear(known->second.attributes, *datatype); error != MPI_SUCCESS)
      return error;
    *keep(*datatype) = true;
    process.datatypes.erase(*datatype);
  }
  *datatype = MPI_DATATYPE_NULL;
  return MPI_SUCCESS;
}

int Get_count(const MPI_Status* status, MPI_Datatype datatype, int* count) {
  if (status == nullptr) return MPI_ERR_ARG;
  const std::int64_t size = size_of(datatype);
  const std::int64_t bytes = bytes_of(*status);
  if (size == 0)
    *count = bytes == 0 ? 0 : MPI_UNDEFINED;
  else
    *count = bytes % size != 0 || bytes / size > INT_MAX ? MPI_UNDEFINED : static_cast<int>(bytes / size);
  return MPI_SUCCESS;
}

int Status_set_elements_x(MPI_Status* status, MPI_Datatype datatype, MPI_Count count) {
  set_bytes(*status, count * size_of(datatype));
  return MPI_SUCCESS;
}

int Status_set_elements(MPI_Status* status, MPI_Datatype datatype, int count) {
  return Status_set_elements_x(status, datatype, count);
}

} // namespace headroom::smpi
