// The program's data, as SMPI's datatypes describe it.
#pragma once

#include "attributes.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>

namespace headroom::smpi {

/// What a rank keeps beside one of SMPI's datatypes.
struct Datatype {
  Attributes attributes;
  std::shared_ptr<bool> freed; ///< Shared with the operations that use it. The last of them frees it in SMPI.
};

class Buffer {
 public:
  Buffer() = default;
  Buffer(const void* address, std::int64_t count, MPI_Datatype datatype);
  static Buffer of_bytes(std::byte* address, std::int64_t bytes);

  [[nodiscard]] std::int64_t bytes() const { return count_ * element_size_; }
  [[nodiscard]] const void* address() const { return address_; }
  /// Copies the first `bytes` of data, whatever the two layouts.
  void copy_to(const Buffer& destination, std::int64_t bytes) const;

 private:
  void pack(std::byte* out, std::int64_t bytes) const;
  void unpack(const std::byte* in, std::int64_t bytes) const;
  template <class Step> void in_pieces(std::int64_t elements, Step step) const;

  std::byte* address_ = nullptr;
  std::int64_t count_ = 0;
  std::int64_t element_size_ = 1;
  MPI_Datatype derived_ = nullptr; ///< Null if the data lies in one piece.
  std::shared_ptr<bool> keeps_datatype_;
};

/// SMPI's status has 31 bits for the size. The rest lies above the bit for cancellation.
void set_bytes(MPI_Status& status, std::int64_t bytes);
std::int64_t bytes_of(const MPI_Status& status);

} // namespace headroom::smpi
