// Where the data of a datatype lies. SMPI's own datatypes have wrong extents and strides, and at most 2 GiB.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace headroom::smpi {

struct Layout;
using LayoutPtr = std::shared_ptr<const Layout>;

struct Layout {
  /// `blocks` runs of `length` elements, `stride` bytes apart.
  struct BlockRow {
    LayoutPtr element;
    std::int64_t offset = 0;
    std::int64_t length = 1;
    std::int64_t blocks = 1;
    std::int64_t stride = 0;
    std::int64_t first_byte = 0; ///< The data of the parts before it.
  };
  using Visitor = std::function<void(std::int64_t offset, std::int64_t bytes, const Layout& element)>;
  enum class Granularity : std::uint8_t { Pieces, Scalars };

  static Layout of_scalar(MPI_Datatype datatype, std::int64_t size, std::int64_t alignment);
  static Layout of_parts(const std::vector<BlockRow>& parts);
  static Layout resized(const LayoutPtr& layout, std::int64_t lower, std::int64_t extent);

  [[nodiscard]] std::int64_t extent() const { return upper - lower; }
  /// Whether the data of so many elements in a row lies in one piece, which starts at `true_lower`.
  [[nodiscard]] bool is_contiguous(std::int64_t count) const { return dense && (count <= 1 || extent() == size); }
  /// Visits a range of the data of an endless row of elements, the first of which is at `origin`.
  void walk(std::int64_t origin, std::int64_t first_byte, std::int64_t bytes, Granularity grain,
            const Visitor& visit) const;
  /// The scalars that lie wholly in the first bytes of such a row.
  [[nodiscard]] std::int64_t scalars_in(std::int64_t bytes) const;
  [[nodiscard]] std::int64_t bytes_of_scalars(std::int64_t count) const;

  std::vector<BlockRow> parts{};          ///< Those that have data. A scalar has none.
  MPI_Datatype basic = MPI_DATATYPE_NULL; ///< The predefined datatype of all its data, if there is only one.
  std::int64_t size = 0;
  std::int64_t scalars = 0;
  std::int64_t alignment = 1;
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  std::int64_t true_lower = 0;
  std::int64_t true_upper = 0;
  bool lower_is_set = false; ///< By a resize or a marker. Such a bound outranks those that data gives.
  bool upper_is_set = false;
  bool dense = true;
  bool ascends = true;         ///< No block of data starts before the one ahead of it.
  bool overlaps = false;       ///< One starts before that one ends.
  std::int64_t last_start = 0; ///< Of the last block.
};

} // namespace headroom::smpi
