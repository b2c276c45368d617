// Datatypes, and the program's data as they describe it.
#pragma once

#include "layout.hpp"
#include "sim/smpi/mpi/communicators/attributes.hpp"

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace headroom::smpi {

struct Datatype;
using DatatypePtr = std::shared_ptr<Datatype>;

/// How a datatype was made, as MPI_Type_get_contents tells it.
struct TypeContents {
  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers{};
  std::vector<MPI_Aint> addresses{};
  std::vector<MPI_Count> large_counts{};
  std::vector<DatatypePtr> datatypes{};
};

struct Datatype {
  LayoutPtr layout;
  TypeContents contents{};
  bool committed = false;
  MPI_Datatype handle = MPI_DATATYPE_NULL;     ///< Null while the program holds none.
  MPI_Datatype arithmetic = MPI_DATATYPE_NULL; ///< One that SMPI reduces rightly in its place, if there is any.
  std::int64_t external_size = 0;              ///< Of a scalar, in the external32 representation.
  const char* name = "";
  std::size_t handles = 0; ///< That the program holds.
};

/// What one rank has attached to a datatype.
struct DatatypeLabels {
  Attributes attributes;
  std::optional<std::string> name;
};

/// The datatypes that a program cannot free, by the number of their handle. Some entries are null.
std::vector<DatatypePtr>& predefined_datatypes();
/// Null for a handle that is null, freed or made up.
const DatatypePtr& datatype_of(MPI_Datatype handle);
/// Gives the program one more handle on it.
MPI_Datatype hand_out(const DatatypePtr& datatype);
/// MPI_ERR_TYPE unless the datatype may be used to communicate.
int check_committed(MPI_Datatype handle);

class Buffer {
 public:
  Buffer() = default;
  Buffer(const void* address, std::int64_t count, MPI_Datatype datatype);
  static Buffer of_bytes(std::byte* address, std::int64_t bytes);
  /// In memory of its own. It has no address if the real machine has no room.
  static Buffer allocate(std::int64_t count, MPI_Datatype datatype);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t bytes() const { return count_ * layout_->size; }
  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] std::byte* origin() const { return origin_; }
  /// Of its lowest data.
  [[nodiscard]] std::byte* address() const { return origin_ + layout_->true_lower; }
  [[nodiscard]] bool is_contiguous() const { return layout_->is_contiguous(count_); }
  /// Its contents are meaningless: it is folded, or a copy for which there was no room.
  [[nodiscard]] bool is_lost() const;

  /// So many elements from one on, which may lie beyond this buffer's own.
  [[nodiscard]] Buffer slice(std::int64_t first, std::int64_t count) const;
  /// The same data in memory of its own: in one piece, or laid out as here.
  [[nodiscard]] Buffer packed() const;
  [[nodiscard]] Buffer cloned() const;

  void pack(std::int64_t first_byte, std::span<std::byte> out) const;
  void unpack(std::int64_t first_byte, std::span<const std::byte> in) const;
  /// Copies the first `bytes` of data, whatever the two layouts.
  void copy_to(const Buffer& destination, std::int64_t bytes) const;
  /// Copies all that fits, unless either is lost. Returns MPI_ERR_TRUNCATE if that is not all.
  int deliver_to(const Buffer& destination) const;

 private:
  static const LayoutPtr& byte_layout();
  [[nodiscard]] Buffer with_own_memory() const;

  std::byte* origin_ = nullptr;
  std::int64_t count_ = 0;
  LayoutPtr layout_ = byte_layout();
  std::shared_ptr<std::byte[]> memory_;
  bool has_no_room_ = false;
};

/// The size of the data that a status describes.
void set_bytes(MPI_Status& status, std::int64_t bytes);
std::int64_t bytes_of(const MPI_Status& status);

/// The external32 representation of one element, and of the first `bytes` of data at `origin`.
std::int64_t external_size(const Layout& layout);
void to_external(const Buffer& data, std::int64_t bytes, std::byte* out);
void from_external(const std::byte* in, const Buffer& data, std::int64_t bytes);

} // namespace headroom::smpi
