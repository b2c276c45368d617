#include "layout.hpp"

#include <algorithm>
#include <optional>

namespace headroom::smpi {
namespace {

std::int64_t copies_in(const Layout::BlockRow& part) { return part.blocks * part.length; }

/// The lowest or the highest of some bounds, among those that were set if there are any.
struct Bound {
  std::optional<std::int64_t> value;
  bool is_set = false;

  template <class Better> void add(std::int64_t other, bool other_is_set, Better better) {
    if (!value || (other_is_set == is_set ? better(other, *value) : other_is_set)) *this = {other, other_is_set};
  }
};

void set_bounds(Layout& layout, const std::vector<Layout::BlockRow>& parts) {
  Bound lower;
  Bound upper;
  Bound true_lower;
  Bound true_upper;
  for (const Layout::BlockRow& part : parts) {
    const Layout& element = *part.element;
    if (copies_in(part) == 0 || (element.size == 0 && !element.lower_is_set && !element.upper_is_set)) continue;
    const std::int64_t along = (part.length - 1) * element.extent();
    const std::int64_t across = (part.blocks - 1) * part.stride;
    const std::int64_t first = part.offset + std::min<std::int64_t>(along, 0) + std::min<std::int64_t>(across, 0);
    const std::int64_t last = part.offset + std::max<std::int64_t>(along, 0) + std::max<std::int64_t>(across, 0);
    lower.add(first + element.lower, element.lower_is_set, std::less{});
    upper.add(last + element.upper, element.upper_is_set, std::greater{});
    if (element.size == 0) continue;
    true_lower.add(first + element.true_lower, false, std::less{});
    true_upper.add(last + element.true_upper, false, std::greater{});
  }
  layout.lower = lower.value.value_or(0);
  layout.upper = upper.value.value_or(0);
  layout.lower_is_set = lower.is_set;
  layout.upper_is_set = upper.is_set;
  layout.true_lower = true_lower.value.value_or(0);
  layout.true_upper = true_upper.value.value_or(0);
}

/// For a part with data that is about to be added. `end` is that of the block before it, and moves on.
void note_order(Layout& layout, const Layout::BlockRow& part, std::int64_t& end) {
  const Layout& element = *part.element;
  const auto note_step = [&](std::int64_t last_start, std::int64_t last_end, std::int64_t next) {
    layout.ascends = layout.ascends && next >= last_start;
    layout.overlaps = layout.overlaps || next < last_end;
  };
  layout.ascends = layout.ascends && element.ascends;
  layout.overlaps = layout.overlaps || element.overlaps;
  const std::int64_t along = (part.length - 1) * element.extent();
  const std::int64_t last_start = element.is_contiguous(part.length) ? element.true_lower : along + element.last_start;
  if (!layout.parts.empty()) note_step(layout.last_start, end, part.offset + element.true_lower);
  if (part.length > 1) note_step(element.last_start, element.true_upper, element.extent() + element.true_lower);
  if (part.blocks > 1) note_step(last_start, along + element.true_upper, part.stride + element.true_lower);
  const std::int64_t last = part.offset + (part.blocks - 1) * part.stride;
  layout.last_start = last + last_start;
  end = last + along + element.true_upper;
}

/// Cuts a range of data into units of one size. `step` gets each unit's number, and the range within it.
template <class Step> void in_units(std::int64_t unit, std::int64_t first_byte, std::int64_t bytes, Step step) {
  for (std::int64_t i = first_byte / unit, skip = first_byte % unit; bytes > 0; ++i, skip = 0) {
    const std::int64_t taken = std::min(bytes, unit - skip);
    step(i, skip, taken);
    bytes -= taken;
  }
}

void walk_element(const Layout& layout, std::int64_t origin, std::int64_t first_byte, std::int64_t bytes,
                  Layout::Granularity grain, const Layout::Visitor& visit) {
  for (auto part = std::ranges::upper_bound(layout.parts, first_byte, {}, &Layout::BlockRow::first_byte) - 1; bytes > 0;
       ++part) {
    const std::int64_t block_size = part->length * part->element->size;
    const std::int64_t skip = first_byte - part->first_byte;
    const std::int64_t taken = std::min(bytes, part->blocks * block_size - skip);
    in_units(block_size, skip, taken, [&](std::int64_t block, std::int64_t first, std::int64_t count) {
      part->element->walk(origin + part->offset + block * part->stride, first, count, grain, visit);
    });
    first_byte += taken;
    bytes -= taken;
  }
}

/// Turns an amount of data from one measure into another, rounding down to whole scalars.
std::int64_t convert(const Layout& layout, std::int64_t amount, std::int64_t Layout::*from, std::int64_t Layout::*to) {
  if (layout.size == 0) return 0;
  std::int64_t result = amount / layout.*from * layout.*to;
  amount %= layout.*from;
  for (auto part = layout.parts.begin(); part != layout.parts.end() && amount > 0; ++part) {
    const std::int64_t taken = std::min(amount, copies_in(*part) * (*part->element).*from);
    result += convert(*part->element, taken, from, to);
    amount -= taken;
  }
  return result;
}

} // namespace

Layout Layout::of_scalar(MPI_Datatype datatype, std::int64_t size, std::int64_t alignment) {
  return {.basic = datatype, .size = size, .scalars = 1, .alignment = alignment, .upper = size, .true_upper = size};
}

Layout Layout::of_parts(const std::vector<BlockRow>& parts) {
  Layout layout;
  set_bounds(layout, parts);
  std::int64_t end = 0;
  for (const Layout::BlockRow& part : parts) {
    const Layout& element = *part.element;
    if (copies_in(part) * element.size == 0) continue;
    note_order(layout, part, end);
    layout.dense = layout.dense && part.offset + element.true_lower == layout.true_lower + layout.size &&
                   element.is_contiguous(part.length) &&
                   (part.blocks == 1 || part.stride == part.length * element.size);
    layout.basic = layout.parts.empty() || layout.basic == element.basic ? element.basic : MPI_DATATYPE_NULL;
    layout.parts.emplace_back(part).first_byte = layout.size;
    layout.size += copies_in(part) * element.size;
    layout.scalars += copies_in(part) * element.scalars;
    layout.alignment = std::max(layout.alignment, element.alignment);
  }
  return layout;
}

Layout Layout::resized(const LayoutPtr& layout, std::int64_t lower, std::int64_t extent) {
  Layout made = of_parts({{layout}});
  made.lower = lower;
  made.upper = lower + extent;
  made.lower_is_set = made.upper_is_set = true;
  return made;
}

void Layout::walk(std::int64_t origin, std::int64_t first_byte, std::int64_t bytes, Granularity grain,
                  const Visitor& visit) const {
  if (bytes <= 0 || size == 0) return;
  const bool is_whole = parts.empty() || (dense && grain == Granularity::Pieces);
  if (is_whole && extent() == size) return visit(origin + true_lower + first_byte, bytes, *this);
  in_units(size, first_byte, bytes, [&](std::int64_t element, std::int64_t first, std::int64_t count) {
    if (is_whole)
      visit(origin + element * extent() + true_lower + first, count, *this);
    else
      walk_element(*this, origin + element * extent(), first, count, grain, visit);
  });
}

std::int64_t Layout::scalars_in(std::int64_t bytes) const {
  return convert(*this, bytes, &Layout::size, &Layout::scalars);
}

std::int64_t Layout::bytes_of_scalars(std::int64_t count) const {
  return convert(*this, count, &Layout::scalars, &Layout::size);
}

} // namespace headroom::smpi
