// MPI_Pack, and the external32 representation.
#include "datatypes.hpp"
#include "sim/smpi/own_calls.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace headroom::smpi {
namespace {

static_assert(std::endian::native == std::endian::little);

/// One real number or integer. A complex number is two.
struct Number {
  std::byte* place;
  std::int64_t size;
  std::int64_t external_size;
  MPI_Datatype basic;

  [[nodiscard]] bool is_long_double() const {
    return basic == MPI_LONG_DOUBLE || basic == MPI_C_LONG_DOUBLE_COMPLEX || basic == MPI_CXX_LONG_DOUBLE_COMPLEX;
  }
};

template <class Step> void for_each_number(const Buffer& data, std::int64_t bytes, Step step) {
  data.layout().walk(
      0, 0, bytes, Layout::Granularity::Scalars, [&](std::int64_t offset, std::int64_t run, const Layout& scalar) {
        const std::int64_t external = datatype_of(scalar.basic)->external_size / (scalar.size / scalar.alignment);
        for (std::int64_t at = 0; at + scalar.alignment <= run; at += scalar.alignment)
          step(Number{data.origin() + offset + at, scalar.alignment, external, scalar.basic});
      });
}

#ifdef __SIZEOF_FLOAT128__
using Quadruple = __float128;
#else
using Quadruple = long double;
#endif
using Bytes = std::array<std::byte, 16>;

template <class From, class To> void convert(Bytes& bytes) {
  bytes = std::bit_cast<Bytes>(static_cast<To>(std::bit_cast<From>(bytes)));
}

/// Checks the arguments of a packing call, and moves its position. `start` is where the data goes.
int advance(MPI_Count count, MPI_Datatype datatype, bool is_external, MPI_Count room, Integer position,
            std::int64_t& start) {
  if (count < 0 || room < 0) return MPI_ERR_COUNT;
  if (const int error = check_committed(datatype); error != MPI_SUCCESS) return error;
  const Layout& layout = *datatype_of(datatype)->layout;
  const std::int64_t bytes = count * (is_external ? external_size(layout) : layout.size);
  if (!position || position.get() < 0 || position.get() + bytes > room) return MPI_ERR_ARG;
  start = position.get();
  position.set(start + bytes);
  return MPI_SUCCESS;
}

int answer_size(MPI_Count count, std::int64_t element, Integer size) {
  if (count < 0 || !size) return count < 0 ? MPI_ERR_COUNT : MPI_ERR_ARG;
  size.set(size.can_hold(count * element) ? count * element : MPI_UNDEFINED);
  return MPI_SUCCESS;
}

bool is_external(const char* datarep) { return datarep != nullptr && std::string_view(datarep) == "external32"; }

} // namespace

std::int64_t external_size(const Layout& layout) {
  if (layout.parts.empty()) return layout.size == 0 ? 0 : datatype_of(layout.basic)->external_size;
  std::int64_t size = 0;
  for (const Layout::BlockRow& part : layout.parts) size += part.blocks * part.length * external_size(*part.element);
  return size;
}

void to_external(const Buffer& data, std::int64_t bytes, std::byte* out) {
  for_each_number(data, bytes, [&](const Number& number) {
    Bytes value{};
    std::copy_n(number.place, number.size, value.begin());
    if (number.is_long_double()) convert<long double, Quadruple>(value);
    out = std::reverse_copy(value.begin(), value.begin() + number.external_size, out);
  });
}

void from_external(const std::byte* in, const Buffer& data, std::int64_t bytes) {
  for_each_number(data, bytes, [&](const Number& number) {
    Bytes value{};
    if (number.basic == MPI_LONG && std::to_integer<std::int8_t>(*in) < 0) value.fill(std::byte{0xff});
    std::reverse_copy(in, in + number.external_size, value.begin());
    in += number.external_size;
    if (number.is_long_double()) convert<Quadruple, long double>(value);
    std::copy_n(value.begin(), number.size, number.place);
  });
}

int Pack(const void* inbuf, MPI_Count incount, MPI_Datatype datatype, void* outbuf, MPI_Count outsize, Integer position,
         MPI_Comm /*comm*/) {
  std::int64_t start = 0;
  if (const int error = advance(incount, datatype, false, outsize, position, start); error != MPI_SUCCESS) return error;
  return Buffer(inbuf, incount, datatype).deliver_to(Buffer(outbuf, 0, MPI_BYTE).slice(start, position.get() - start));
}

int Unpack(const void* inbuf, MPI_Count insize, Integer position, void* outbuf, MPI_Count outcount,
           MPI_Datatype datatype, MPI_Comm /*comm*/) {
  std::int64_t start = 0;
  if (const int error = advance(outcount, datatype, false, insize, position, start); error != MPI_SUCCESS) return error;
  return Buffer(inbuf, 0, MPI_BYTE).slice(start, position.get() - start).deliver_to({outbuf, outcount, datatype});
}

int Pack_size(MPI_Count incount, MPI_Datatype datatype, MPI_Comm /*comm*/, Integer size) {
  return answer_size(incount, datatype_of(datatype)->layout->size, size);
}

int Pack_external(const char* datarep, const void* inbuf, MPI_Count incount, MPI_Datatype datatype, void* outbuf,
                  MPI_Count outsize, Integer position) {
  std::int64_t start = 0;
  if (!is_external(datarep)) return MPI_ERR_UNSUPPORTED_DATAREP;
  if (const int error = advance(incount, datatype, true, outsize, position, start); error != MPI_SUCCESS) return error;
  const Buffer data(inbuf, incount, datatype);
  to_external(data, data.bytes(), static_cast<std::byte*>(outbuf) + start);
  return MPI_SUCCESS;
}

int Unpack_external(const char* datarep, const void* inbuf, MPI_Count insize, Integer position, void* outbuf,
                    MPI_Count outcount, MPI_Datatype datatype) {
  std::int64_t start = 0;
  if (!is_external(datarep)) return MPI_ERR_UNSUPPORTED_DATAREP;
  if (const int error = advance(outcount, datatype, true, insize, position, start); error != MPI_SUCCESS) return error;
  const Buffer data(outbuf, outcount, datatype);
  from_external(static_cast<const std::byte*>(inbuf) + start, data, data.bytes());
  return MPI_SUCCESS;
}

int Pack_external_size(const char* datarep, MPI_Count incount, MPI_Datatype datatype, Integer size) {
  if (!is_external(datarep)) return MPI_ERR_UNSUPPORTED_DATAREP;
  return answer_size(incount, external_size(*datatype_of(datatype)->layout), size);
}

} // namespace headroom::smpi
