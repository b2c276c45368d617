// The predefined datatypes. SMPI has the wrong size for some, and reduces some others wrongly.
#include "datatypes.hpp"
#include "sim/smpi/mpi/handles.hpp"
#include "sim/smpi/own_calls.hpp"

#include <algorithm>
#include <complex>
#include <map>

namespace headroom::smpi {
namespace {

/// A number of Fortran's that C has no type for.
struct alignas(16) Wide {
  std::array<std::byte, 16> bytes;
};

DatatypePtr named(MPI_Datatype handle, const char* name, Layout layout, MPI_Datatype arithmetic) {
  layout.basic = handle;
  return std::make_shared<Datatype>(Datatype{.layout = std::make_shared<Layout>(layout),
                                             .committed = true,
                                             .handle = handle,
                                             .arithmetic = arithmetic,
                                             .external_size = layout.size,
                                             .name = name});
}

template <class Value> DatatypePtr scalar(MPI_Datatype handle, const char* name, MPI_Datatype arithmetic) {
  return named(handle, name, Layout::of_scalar(handle, sizeof(Value), alignof(Value)), arithmetic);
}

DatatypePtr marker(MPI_Datatype handle, const char* name) {
  return named(handle, name, {.lower_is_set = handle == MPI_LB, .upper_is_set = handle == MPI_UB}, MPI_DATATYPE_NULL);
}

std::int64_t round_up(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit * unit; }

DatatypePtr pair(MPI_Datatype handle, const char* name, const LayoutPtr& value, const LayoutPtr& index) {
  Layout both = Layout::of_parts({{value}, {index, round_up(value->size, index->alignment)}});
  both.upper = round_up(both.upper, both.alignment);
  return named(handle, name, both, handle);
}

/// The same datatype for the same arguments, which the program cannot free.
int parameterized(MPI_Datatype like, int combiner, const std::vector<int>& arguments, MPI_Datatype* newtype) {
  static std::map<std::pair<int, std::vector<int>>, MPI_Datatype> made;
  if (like == MPI_DATATYPE_NULL) return MPI_ERR_ARG;
  const auto [known, is_new] = made.try_emplace({combiner, arguments});
  MPI_Datatype& handle = known->second;
  if (is_new) {
    const auto datatype = std::make_shared<Datatype>(*datatype_of(like));
    datatype->contents = {combiner, arguments};
    datatype->name = "";
    handle = datatype->handle = MPI_Datatype{static_cast<MPI_Fint>(predefined_datatypes().size())};
    predefined_datatypes().push_back(datatype);
  }
  *newtype = handle;
  return MPI_SUCCESS;
}

/// As Fortran's selected_real_kind picks among the single, double and extended formats.
MPI_Datatype floating(int precision, int range, std::array<MPI_Datatype, 3> formats) {
  if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED) return MPI_DATATYPE_NULL;
  if (precision <= 6 && range <= 37) return formats[0];
  if (precision <= 15 && range <= 307) return formats[1];
  return precision <= 18 && range <= 4931 ? formats[2] : MPI_DATATYPE_NULL;
}

} // namespace

#define HEADROOM_LIKE(handle, arithmetic, ...) all.push_back(scalar<__VA_ARGS__>(handle, #handle, arithmetic))
#define HEADROOM_SCALAR(handle, ...) all.push_back(scalar<__VA_ARGS__>(handle, #handle, handle))
#define HEADROOM_PAIR(handle, value, index) all.push_back(pair(handle, #handle, of(value)->layout, of(index)->layout))

static std::vector<DatatypePtr> named_datatypes() {
  std::vector<DatatypePtr> all{marker(MPI_LB, "MPI_LB"), marker(MPI_UB, "MPI_UB")};
  const auto of = [&](MPI_Datatype handle) { return *std::ranges::find(all, handle, &Datatype::handle); };
  HEADROOM_SCALAR(MPI_CHAR, char);
  HEADROOM_SCALAR(MPI_SIGNED_CHAR, char);
  HEADROOM_SCALAR(MPI_UNSIGNED_CHAR, char);
  HEADROOM_SCALAR(MPI_BYTE, char);
  HEADROOM_SCALAR(MPI_PACKED, char);
  HEADROOM_SCALAR(MPI_WCHAR, wchar_t);
  HEADROOM_SCALAR(MPI_SHORT, short);
  HEADROOM_SCALAR(MPI_UNSIGNED_SHORT, short);
  HEADROOM_SCALAR(MPI_INT, int);
  HEADROOM_SCALAR(MPI_UNSIGNED, int);
  HEADROOM_SCALAR(MPI_LONG, long);
  HEADROOM_SCALAR(MPI_UNSIGNED_LONG, long);
  HEADROOM_SCALAR(MPI_LONG_LONG_INT, long long);
  HEADROOM_SCALAR(MPI_UNSIGNED_LONG_LONG, long long);
  HEADROOM_SCALAR(MPI_FLOAT, float);
  HEADROOM_SCALAR(MPI_DOUBLE, double);
  HEADROOM_SCALAR(MPI_LONG_DOUBLE, long double);
  HEADROOM_SCALAR(MPI_C_BOOL, bool);
  HEADROOM_SCALAR(MPI_INT8_T, std::int8_t);
  HEADROOM_SCALAR(MPI_INT16_T, std::int16_t);
  HEADROOM_SCALAR(MPI_INT32_T, std::int32_t);
  HEADROOM_SCALAR(MPI_INT64_T, std::int64_t);
  HEADROOM_SCALAR(MPI_UINT8_T, std::uint8_t);
  HEADROOM_SCALAR(MPI_UINT16_T, std::uint16_t);
  HEADROOM_SCALAR(MPI_UINT32_T, std::uint32_t);
  HEADROOM_SCALAR(MPI_UINT64_T, std::uint64_t);
  HEADROOM_SCALAR(MPI_AINT, MPI_Aint);
  HEADROOM_SCALAR(MPI_OFFSET, MPI_Offset);
  HEADROOM_SCALAR(MPI_COUNT, MPI_Count);
  HEADROOM_SCALAR(MPI_C_COMPLEX, std::complex<float>);
  HEADROOM_SCALAR(MPI_C_DOUBLE_COMPLEX, std::complex<double>);
  HEADROOM_SCALAR(MPI_C_LONG_DOUBLE_COMPLEX, std::complex<long double>);
  HEADROOM_LIKE(MPI_CXX_BOOL, MPI_C_BOOL, bool);
  HEADROOM_LIKE(MPI_CXX_FLOAT_COMPLEX, MPI_C_COMPLEX, std::complex<float>);
  HEADROOM_LIKE(MPI_CXX_DOUBLE_COMPLEX, MPI_C_DOUBLE_COMPLEX, std::complex<double>);
  HEADROOM_LIKE(MPI_CXX_LONG_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, std::complex<long double>);
  HEADROOM_LIKE(MPI_CHARACTER, MPI_CHAR, char);
  HEADROOM_LIKE(MPI_INTEGER, MPI_INT, int);
  HEADROOM_LIKE(MPI_LOGICAL, MPI_INT, int);
  HEADROOM_LIKE(MPI_LOGICAL1, MPI_INT8_T, std::int8_t);
  HEADROOM_LIKE(MPI_LOGICAL2, MPI_INT16_T, std::int16_t);
  HEADROOM_LIKE(MPI_LOGICAL4, MPI_INT32_T, std::int32_t);
  HEADROOM_LIKE(MPI_LOGICAL8, MPI_INT64_T, std::int64_t);
  HEADROOM_LIKE(MPI_DOUBLE_PRECISION, MPI_DOUBLE, double);
  HEADROOM_LIKE(MPI_COMPLEX, MPI_C_COMPLEX, std::complex<float>);
  HEADROOM_LIKE(MPI_DOUBLE_COMPLEX, MPI_C_DOUBLE_COMPLEX, std::complex<double>);
  HEADROOM_LIKE(MPI_REAL, MPI_FLOAT, float);
  HEADROOM_LIKE(MPI_REAL4, MPI_FLOAT, float);
  HEADROOM_LIKE(MPI_REAL8, MPI_DOUBLE, double);
  HEADROOM_LIKE(MPI_REAL16, MPI_DATATYPE_NULL, Wide);
  HEADROOM_LIKE(MPI_COMPLEX8, MPI_C_COMPLEX, std::complex<float>);
  HEADROOM_LIKE(MPI_COMPLEX16, MPI_C_DOUBLE_COMPLEX, std::complex<double>);
  HEADROOM_LIKE(MPI_COMPLEX32, MPI_DATATYPE_NULL, std::array<Wide, 2>);
  HEADROOM_LIKE(MPI_INTEGER1, MPI_INT8_T, std::int8_t);
  HEADROOM_LIKE(MPI_INTEGER2, MPI_INT16_T, std::int16_t);
  HEADROOM_LIKE(MPI_INTEGER4, MPI_INT32_T, std::int32_t);
  HEADROOM_LIKE(MPI_INTEGER8, MPI_INT64_T, std::int64_t);
  HEADROOM_LIKE(MPI_INTEGER16, MPI_DATATYPE_NULL, Wide);
  of(MPI_LONG)->external_size = of(MPI_UNSIGNED_LONG)->external_size = 4;
  of(MPI_WCHAR)->external_size = 2;
  HEADROOM_PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT);
  HEADROOM_PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT);
  HEADROOM_PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT);
  HEADROOM_PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT);
  HEADROOM_PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT);
  HEADROOM_PAIR(MPI_2INT, MPI_INT, MPI_INT);
  HEADROOM_PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER);
  of(MPI_2INTEGER)->arithmetic = MPI_2INT;
  HEADROOM_PAIR(MPI_2LONG, MPI_LONG, MPI_LONG);
  HEADROOM_PAIR(MPI_2REAL, MPI_FLOAT, MPI_FLOAT);
  HEADROOM_PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE, MPI_DOUBLE);
  return all;
}

std::vector<DatatypePtr>& predefined_datatypes() {
  static auto* const by_number = [] {
    auto* all = new std::vector<DatatypePtr>(kFirstMade); // Never destroyed: exit handlers may call MPI.
    for (const DatatypePtr& each : named_datatypes()) all->at(static_cast<std::size_t>(number_of(each->handle))) = each;
    return all;
  }();
  return *by_number;
}

int Type_create_f90_integer(int r, MPI_Datatype* newtype) {
  const std::map<int, MPI_Datatype> by_digits{
      {2, MPI_INTEGER1}, {4, MPI_INTEGER2}, {9, MPI_INTEGER4}, {18, MPI_INTEGER8}, {38, MPI_INTEGER16}};
  const auto enough = by_digits.lower_bound(r);
  return parameterized(enough != by_digits.end() ? enough->second : MPI_DATATYPE_NULL, MPI_COMBINER_F90_INTEGER, {r},
                       newtype);
}

int Type_create_f90_real(int p, int r, MPI_Datatype* newtype) {
  return parameterized(floating(p, r, {MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE}), MPI_COMBINER_F90_REAL, {p, r},
                       newtype);
}

int Type_create_f90_complex(int p, int r, MPI_Datatype* newtype) {
  return parameterized(floating(p, r, {MPI_C_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX}),
                       MPI_COMBINER_F90_COMPLEX, {p, r}, newtype);
}

int Type_match_size(int typeclass, int size, MPI_Datatype* datatype) {
  std::map<int, std::vector<MPI_Datatype>> classes{
      {MPI_TYPECLASS_REAL, {MPI_REAL4, MPI_REAL8, MPI_REAL16}},
      {MPI_TYPECLASS_INTEGER, {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16}},
      {MPI_TYPECLASS_COMPLEX, {MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}}};
  for (const MPI_Datatype each : classes[typeclass]) {
    if (datatype_of(each)->layout->size != size) continue;
    *datatype = each;
    return MPI_SUCCESS;
  }
  return MPI_ERR_ARG;
}

} // namespace headroom::smpi
