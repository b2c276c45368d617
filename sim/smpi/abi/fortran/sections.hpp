// Array sections in the calls of mpi_f08 that keep their buffer. The compiler's own copy would be gone too soon.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace headroom::smpi::fortran {

/// What gfortran passes for an argument of assumed rank. A `Dimension` follows for each.
struct Descriptor {
  struct Dimension {
    std::ptrdiff_t stride; ///< In spans.
    std::ptrdiff_t lower;
    std::ptrdiff_t upper;
  };

  [[nodiscard]] std::span<const Dimension> dimensions() const {
    return {reinterpret_cast<const Dimension*>(this + 1), static_cast<std::size_t>(rank)};
  }

  std::byte* address;
  std::size_t offset;
  std::size_t element_bytes;
  int version;
  signed char rank;
  signed char type;
  short attribute;
  std::ptrdiff_t span;
};

/// A contiguous copy of a section, which lives as long as its request.
class Section {
 public:
  explicit Section(const Descriptor& array);

  std::byte* data() { return copy_.data(); }
  void fill();
  /// Only what MPI has changed, since other requests may have the rest.
  void write_back();

 private:
  template <class Visit> void for_each_element(Visit visit) const;

  Descriptor array_;
  std::vector<Descriptor::Dimension> dimensions_;
  std::vector<std::byte> copy_;
  std::vector<std::byte> original_;
};

/// One buffer argument.
class KeptBuffer {
 public:
  explicit KeptBuffer(const Descriptor* array);

  [[nodiscard]] void* data() const { return data_; }
  void give_to(int request);

 private:
  std::shared_ptr<Section> section_; ///< Null for a contiguous one.
  void* data_;
};

} // namespace headroom::smpi::fortran
