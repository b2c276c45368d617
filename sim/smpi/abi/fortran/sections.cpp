#include "sections.hpp"

#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <array>

namespace headroom::smpi::fortran {
namespace {

constexpr std::size_t kMostDimensions = 15;

std::ptrdiff_t extent_of(const Descriptor::Dimension& dimension) { return dimension.upper - dimension.lower + 1; }

bool needs_copy(const Descriptor& array) {
  // An array of assumed size has no last extent, and is contiguous.
  if (array.element_bytes == 0 ||
      std::ranges::any_of(array.dimensions(), [](auto each) { return extent_of(each) <= 0; }))
    return false;
  auto bytes = static_cast<std::ptrdiff_t>(array.element_bytes);
  for (const Descriptor::Dimension& dimension : array.dimensions()) {
    if (extent_of(dimension) > 1 && dimension.stride * array.span != bytes) return true;
    bytes *= extent_of(dimension);
  }
  return false;
}

} // namespace

Section::Section(const Descriptor& array)
    : array_(array), dimensions_(array.dimensions().begin(), array.dimensions().end()) {
  std::size_t bytes = array.element_bytes;
  for (const Descriptor::Dimension& dimension : dimensions_) bytes *= static_cast<std::size_t>(extent_of(dimension));
  copy_.resize(bytes);
  fill();
}

/// `visit` gets each element's address, and its offset in the copy.
template <class Visit> void Section::for_each_element(Visit visit) const {
  std::array<std::ptrdiff_t, kMostDimensions> index{};
  std::byte* element = array_.address;
  for (std::size_t offset = 0; offset < copy_.size(); offset += array_.element_bytes) {
    visit(element, offset);
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      const std::ptrdiff_t step = dimensions_[i].stride * array_.span;
      element += step;
      if (++index.at(i) < extent_of(dimensions_[i])) break;
      element -= step * std::exchange(index.at(i), 0);
    }
  }
}

void Section::fill() {
  for_each_element(
      [&](std::byte* element, std::size_t offset) { std::copy_n(element, array_.element_bytes, &copy_[offset]); });
  original_ = copy_;
}

void Section::write_back() {
  if (copy_ == original_) return;
  for_each_element([&](std::byte* element, std::size_t offset) {
    for (std::size_t i = 0; i < array_.element_bytes; ++i)
      if (copy_[offset + i] != original_[offset + i]) element[i] = original_[offset + i] = copy_[offset + i];
  });
}

KeptBuffer::KeptBuffer(const Descriptor* array) : data_(run().interface.fortran().buffer_to_layer(array->address)) {
  if (!needs_copy(*array)) return;
  const InLayer in_layer(me());
  section_ = std::make_shared<Section>(*array);
  data_ = section_->data();
}

void KeptBuffer::give_to(MPI_Fint request) {
  if (section_) request_of(MPI_Request{request}).sections.push_back(std::move(section_));
}

} // namespace headroom::smpi::fortran
