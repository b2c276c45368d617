// The constructors of datatypes.
#include "datatypes.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

using Piece = Layout::BlockRow;

/// Notes a constructor's arguments in the standard's order. The large-count form keeps its numbers apart.
class TypeBuilder {
 public:
  explicit TypeBuilder(int combiner) { contents_.combiner = combiner; }

  TypeBuilder& integers(std::int64_t count, Integers values) { return note(contents_.integers, count, values); }
  TypeBuilder& counts(std::int64_t count, Integers values) {
    return is_large_ ? note(contents_.large_counts, count, values) : integers(count, values);
  }
  TypeBuilder& addresses(std::int64_t count, Integers values) {
    return is_large_ ? counts(count, values) : note(contents_.addresses, count, values);
  }
  TypeBuilder& integer(int value) { return integers(1, &value); }
  TypeBuilder& count(MPI_Count value) { return counts(1, &value); }
  TypeBuilder& address(MPI_Count value) { return addresses(1, &value); }
  TypeBuilder& datatype(MPI_Datatype handle) {
    contents_.datatypes.push_back(datatype_of(handle));
    return *this;
  }

  int make(LayoutPtr layout, MPI_Datatype* newtype) {
    *newtype = hand_out(std::make_shared<Datatype>(Datatype{std::move(layout), std::move(contents_)}));
    return MPI_SUCCESS;
  }

  int make(const std::vector<Piece>& parts, MPI_Datatype* newtype) {
    if (std::ranges::any_of(parts, [](const Piece& part) { return part.length < 0; })) return MPI_ERR_ARG;
    Layout layout = Layout::of_parts(parts);
    // As a compiler pads a struct.
    if (const std::int64_t over = layout.extent() % layout.alignment;
        contents_.combiner == MPI_COMBINER_STRUCT && !layout.upper_is_set && !layout.lower_is_set && over != 0)
      layout.upper += layout.alignment - over;
    return make(std::make_shared<Layout>(std::move(layout)), newtype);
  }

 private:
  template <class Number> TypeBuilder& note(std::vector<Number>& list, std::int64_t count, Integers values) {
    for (std::int64_t i = 0; i < count; ++i) list.push_back(static_cast<Number>(values[i]));
    return *this;
  }

  TypeContents contents_;
  bool is_large_ = me().active_call().call->has(Call::Trait::LargeCount);
};

const LayoutPtr& layout_of(MPI_Datatype datatype) { return datatype_of(datatype)->layout; }

template <class Describe> std::vector<Piece> parts_of(std::int64_t count, Describe describe) {
  std::vector<Piece> parts;
  for (std::int64_t i = 0; i < count; ++i) parts.push_back(describe(i));
  return parts;
}

bool lacks_array(MPI_Count count, Integers a, Integers b) { return count > 0 && (!a || !b); }

/// One dimension of an array: blocks of `length` from `first` on, every `step`, that end with the dimension.
struct Selection {
  std::int64_t size;
  std::int64_t first;
  std::int64_t length;
  std::int64_t step;
};

LayoutPtr select(LayoutPtr element, std::vector<Selection> dimensions, int order) {
  if (order == MPI_ORDER_C) std::ranges::reverse(dimensions);
  for (const auto& [size, first, length, step] : dimensions) {
    const std::int64_t extent = element->extent();
    const std::int64_t whole = size - first < length ? 0 : (size - first - length) / step + 1;
    const std::int64_t rest = first + whole * step;
    const auto chosen =
        std::make_shared<Layout>(Layout::of_parts({{element, first * extent, length, whole, step * extent},
                                                   {element, rest * extent, std::max<std::int64_t>(size - rest, 0)}}));
    element = std::make_shared<Layout>(Layout::resized(chosen, 0, size * extent));
  }
  return element;
}

bool is_order(int order) { return order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN; }

/// The block length of one dimension of a distributed array, or 0 if the arguments are wrong.
std::int64_t block_length(std::int64_t size, int distribution, int argument, int processes) {
  const bool is_default = argument == MPI_DISTRIBUTE_DFLT_DARG;
  if (size <= 0 || processes <= 0) return 0;
  switch (distribution) {
    case MPI_DISTRIBUTE_NONE: return processes == 1 ? size : 0;
    case MPI_DISTRIBUTE_CYCLIC: return is_default ? 1 : std::max(argument, 0);
    case MPI_DISTRIBUTE_BLOCK:
      return is_default                                   ? (size + processes - 1) / processes
             : std::int64_t{argument} * processes >= size ? argument
                                                          : 0;
    default: return 0;
  }
}

} // namespace

int Type_dup(MPI_Datatype oldtype, MPI_Datatype* newtype) {
  TypeBuilder(MPI_COMBINER_DUP).datatype(oldtype).make(layout_of(oldtype), newtype);
  datatype_of(*newtype)->committed = datatype_of(oldtype)->committed;
  Process& process = me();
  const int error = process.keyvals.copy(process.datatype_labels[oldtype].attributes, number_of(oldtype),
                                         process.datatype_labels[*newtype].attributes);
  if (error != MPI_SUCCESS) Type_free(newtype);
  return error;
}

int Type_contiguous(MPI_Count count, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  if (count < 0) return MPI_ERR_COUNT;
  return TypeBuilder(MPI_COMBINER_CONTIGUOUS)
      .count(count)
      .datatype(oldtype)
      .make({{layout_of(oldtype), 0, count}}, newtype);
}

int Type_vector(MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  if (count < 0) return MPI_ERR_COUNT;
  const Piece part{layout_of(oldtype), 0, blocklength, count, stride * layout_of(oldtype)->extent()};
  return TypeBuilder(MPI_COMBINER_VECTOR)
      .count(count)
      .count(blocklength)
      .count(stride)
      .datatype(oldtype)
      .make({part}, newtype);
}

int Type_create_hvector(MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                        MPI_Datatype* newtype) {
  if (count < 0) return MPI_ERR_COUNT;
  const Piece part{layout_of(oldtype), 0, blocklength, count, stride};
  return TypeBuilder(MPI_COMBINER_HVECTOR)
      .count(count)
      .count(blocklength)
      .address(stride)
      .datatype(oldtype)
      .make({part}, newtype);
}

int Type_indexed(MPI_Count count, Integers lengths, Integers places, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  if (count < 0 || lacks_array(count, lengths, places)) return count < 0 ? MPI_ERR_COUNT : MPI_ERR_ARG;
  const LayoutPtr& old = layout_of(oldtype);
  const auto parts = parts_of(count, [&](auto i) { return Piece{old, places[i] * old->extent(), lengths[i]}; });
  return TypeBuilder(MPI_COMBINER_INDEXED)
      .count(count)
      .counts(count, lengths)
      .counts(count, places)
      .datatype(oldtype)
      .make(parts, newtype);
}

int Type_create_hindexed(MPI_Count count, Integers lengths, Integers places, MPI_Datatype oldtype,
                         MPI_Datatype* newtype) {
  if (count < 0 || lacks_array(count, lengths, places)) return count < 0 ? MPI_ERR_COUNT : MPI_ERR_ARG;
  const auto parts = parts_of(count, [&](auto i) { return Piece{layout_of(oldtype), places[i], lengths[i]}; });
  return TypeBuilder(MPI_COMBINER_HINDEXED)
      .count(count)
      .counts(count, lengths)
      .addresses(count, places)
      .datatype(oldtype)
      .make(parts, newtype);
}

int Type_create_indexed_block(MPI_Count count, MPI_Count blocklength, Integers places, MPI_Datatype oldtype,
                              MPI_Datatype* newtype) {
  if (count < 0 || lacks_array(count, places, places)) return count < 0 ? MPI_ERR_COUNT : MPI_ERR_ARG;
  const LayoutPtr& old = layout_of(oldtype);
  const auto parts = parts_of(count, [&](auto i) { return Piece{old, places[i] * old->extent(), blocklength}; });
  return TypeBuilder(MPI_COMBINER_INDEXED_BLOCK)
      .count(count)
      .count(blocklength)
      .counts(count, places)
      .datatype(oldtype)
      .make(parts, newtype);
}

int Type_create_hindexed_block(MPI_Count count, MPI_Count blocklength, Integers places, MPI_Datatype oldtype,
                               MPI_Datatype* newtype) {
  if (count < 0 || lacks_array(count, places, places)) return count < 0 ? MPI_ERR_COUNT : MPI_ERR_ARG;
  const auto parts = parts_of(count, [&](auto i) { return Piece{layout_of(oldtype), places[i], blocklength}; });
  return TypeBuilder(MPI_COMBINER_HINDEXED_BLOCK)
      .count(count)
      .count(blocklength)
      .addresses(count, places)
      .datatype(oldtype)
      .make(parts, newtype);
}

int Type_create_struct(MPI_Count count, Integers lengths, Integers places, const MPI_Datatype* types,
                       MPI_Datatype* newtype) {
  if (count < 0 || lacks_array(count, lengths, places) || (count > 0 && types == nullptr))
    return count < 0 ? MPI_ERR_COUNT : MPI_ERR_ARG;
  TypeBuilder builder(MPI_COMBINER_STRUCT);
  builder.count(count).counts(count, lengths).addresses(count, places);
  for (MPI_Count i = 0; i < count; ++i) builder.datatype(types[i]);
  return builder.make(parts_of(count,
                               [&](auto i) {
                                 return Piece{layout_of(types[i]), places[i], lengths[i]};
                               }),
                      newtype);
}

int Type_create_resized(MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent, MPI_Datatype* newtype) {
  const auto layout = std::make_shared<Layout>(Layout::resized(layout_of(oldtype), lb, extent));
  return TypeBuilder(MPI_COMBINER_RESIZED).address(lb).address(extent).datatype(oldtype).make(layout, newtype);
}

int Type_create_subarray(int ndims, Integers sizes, Integers subsizes, Integers starts, int order, MPI_Datatype oldtype,
                         MPI_Datatype* newtype) {
  if (ndims <= 0 || !sizes || !subsizes || !starts || !is_order(order)) return ndims <= 0 ? MPI_ERR_DIMS : MPI_ERR_ARG;
  std::vector<Selection> dimensions;
  for (int i = 0; i < ndims; ++i) {
    if (sizes[i] <= 0 || subsizes[i] < 0 || starts[i] < 0 || starts[i] + subsizes[i] > sizes[i]) return MPI_ERR_ARG;
    dimensions.push_back({sizes[i], starts[i], subsizes[i], sizes[i]});
  }
  TypeBuilder builder(MPI_COMBINER_SUBARRAY);
  builder.integer(ndims).counts(ndims, sizes).counts(ndims, subsizes).counts(ndims, starts).integer(order);
  return builder.datatype(oldtype).make(select(layout_of(oldtype), dimensions, order), newtype);
}

int Type_create_darray(int size, int rank, int ndims, Integers gsizes, const int* distribs, const int* dargs,
                       const int* psizes, int order, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  if (ndims <= 0 || !gsizes || rank < 0 || rank >= size || !is_order(order)) return MPI_ERR_ARG;
  std::vector<Selection> dimensions;
  int inner = size; // The processes in the dimensions after this one. Their grid is in C's order.
  for (int i = 0; i < ndims; ++i) {
    const std::int64_t length = block_length(gsizes[i], distribs[i], dargs[i], psizes[i]);
    if (length == 0 || inner % psizes[i] != 0) return MPI_ERR_ARG;
    inner /= psizes[i];
    dimensions.push_back({gsizes[i], rank / inner % psizes[i] * length, length, psizes[i] * length});
  }
  if (inner != 1) return MPI_ERR_ARG;
  TypeBuilder builder(MPI_COMBINER_DARRAY);
  builder.integer(size).integer(rank).integer(ndims).counts(ndims, gsizes);
  builder.integers(ndims, distribs).integers(ndims, dargs).integers(ndims, psizes).integer(order);
  return builder.datatype(oldtype).make(select(layout_of(oldtype), dimensions, order), newtype);
}

int Type_hvector(int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  return Type_create_hvector(count, blocklength, stride, oldtype, newtype);
}
int Type_hindexed(int count, const int* lengths, const MPI_Aint* places, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  return Type_create_hindexed(count, lengths, places, oldtype, newtype);
}
int Type_create_indexed(int count, const int* lengths, const int* places, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  return Type_indexed(count, lengths, places, oldtype, newtype);
}
int Type_struct(int count, const int* lengths, const MPI_Aint* places, const MPI_Datatype* types,
                MPI_Datatype* newtype) {
  return Type_create_struct(count, lengths, places, types, newtype);
}

} // namespace headroom::smpi
