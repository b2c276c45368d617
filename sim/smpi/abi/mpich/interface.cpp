#include "interface.hpp"

#include "sim/smpi/abi/integer_attributes.hpp"

#include <utility>

namespace headroom::smpi::mpich {
namespace {

constexpr unsigned kMadeByProgram = 0xc0000000;
constexpr Word kStatusIgnore = 1;

/// MPICH gives each predefined key a second value, with which a query returns the integer and not its address.
bool is_fortran_key(int keyval) {
  return keyval > 0 && keyval % 2 == 0 && ours(constants_of(Abi::Mpich, Meaning::keyval), keyval - 1);
}

} // namespace

MpichInterface::MpichInterface()
    : ForeignInterface({.abi = Abi::Mpich,
                        .header = {.bsend_overhead = 96, .max_object_name = 128},
                        .status = {.size = 5, .source = 2, .internal = 0},
                        .last_error_code = 0x3fffffff,
                        .first_own_keyval = 0,
                        .in_place = -1}) {}

MPI_Fint MpichInterface::handle_to_layer(Kind kind, Word handle) const {
  if (kind == Kind::File) return std::in_range<MPI_Fint>(handle) ? static_cast<MPI_Fint>(handle) : kInvalidHandle;
  const auto bits = static_cast<unsigned>(handle);
  if ((bits & kMadeByProgram) == kMadeByProgram) return static_cast<MPI_Fint>(bits & ~kMadeByProgram);
  return ours(handles_of(Abi::Mpich, kind), static_cast<int>(bits)).value_or(kInvalidHandle);
}

Word MpichInterface::handle_to_program(Kind kind, MPI_Fint number) const {
  if (kind == Kind::File) return number;
  const auto predefined = number < kFirstMade ? theirs(handles_of(Abi::Mpich, kind), number) : std::nullopt;
  return predefined.value_or(static_cast<int>(static_cast<unsigned>(number) | kMadeByProgram));
}

int MpichInterface::constant_to_layer(Meaning meaning, int value) const {
  return ForeignInterface::constant_to_layer(meaning,
                                             meaning == Meaning::keyval && is_fortran_key(value) ? value - 1 : value);
}

void* MpichInterface::attribute_to_program(const Call& call, int keyval, void* value) const {
  value = ForeignInterface::attribute_to_program(call, keyval, value);
  if (!is_fortran_key(keyval)) return value;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the query returns the integer in place of a pointer.
  return reinterpret_cast<void*>(attribute_value(call.subject, constant_to_layer(Meaning::keyval, keyval), value));
}

bool MpichInterface::ignores_statuses(const void* statuses) const {
  return statuses == nullptr || reinterpret_cast<Word>(statuses) == kStatusIgnore;
}

} // namespace headroom::smpi::mpich
