#include "interface.hpp"

#include "sim/smpi/abi/integer_attributes.hpp"
#include "sim/smpi/runtime/process.hpp"

namespace headroom::smpi {
namespace {

constexpr Word kAbovePredefined = 1 << 12;

bool are_flags(Meaning meaning) { return meaning == Meaning::assertion || meaning == Meaning::file_mode; }

int convert_flags(ValuePairs flags, int value, int ValuePair::*from, int ValuePair::*to) {
  constexpr int kWrongFlag = 1 << 30;
  int converted = 0;
  for (const ValuePair& flag : flags) {
    converted |= (value & flag.*from) != 0 ? flag.*to : 0;
    value &= ~(flag.*from);
  }
  return converted | (value != 0 ? kWrongFlag : 0);
}

} // namespace

MPI_Fint ForeignInterface::handle_to_layer(Kind kind, Word handle) const {
  if (!std::in_range<MPI_Fint>(handle)) return kInvalidHandle;
  if (handle >= kAbovePredefined + kFirstMade) return static_cast<MPI_Fint>(handle - kAbovePredefined);
  return ours(handles_of(facts_.abi, kind), static_cast<int>(handle)).value_or(kInvalidHandle);
}

Word ForeignInterface::handle_to_program(Kind kind, MPI_Fint number) const {
  return number >= kFirstMade ? number + kAbovePredefined : theirs(handles_of(facts_.abi, kind), number).value_or(-1);
}

int ForeignInterface::constant_to_layer(Meaning meaning, int value) const {
  if (meaning <= Meaning::tag && value >= 0) return value;
  const ValuePairs pairs = constants_of(facts_.abi, meaning);
  if (are_flags(meaning)) return convert_flags(pairs, value, &ValuePair::theirs, &ValuePair::ours);
  if (meaning == Meaning::error && value > facts_.last_error_code)
    return value - facts_.last_error_code + MPI_ERR_LASTCODE;
  return ours(pairs, value).value_or(meaning == Meaning::keyval ? std::max(value - facts_.first_own_keyval, 0) : value);
}

int ForeignInterface::constant_to_program(Meaning meaning, int value) const {
  if (meaning <= Meaning::tag && value >= 0) return value;
  const ValuePairs pairs = constants_of(facts_.abi, meaning);
  if (are_flags(meaning)) return convert_flags(pairs, value, &ValuePair::ours, &ValuePair::theirs);
  if (meaning == Meaning::keyval && value > 0) return value + facts_.first_own_keyval;
  if (meaning == Meaning::error && value >= MPI_ERR_LASTCODE && value <= me().errors.last_code)
    return value - MPI_ERR_LASTCODE + facts_.last_error_code;
  return theirs(pairs, value).value_or(value);
}

void* ForeignInterface::buffer_to_layer(void* address) const {
  return reinterpret_cast<Word>(address) == facts_.in_place ? MPI_IN_PLACE : address;
}

void* ForeignInterface::attribute_to_program(const Call& call, int keyval, void* value) const {
  static const std::map<std::pair<Kind, int>, Meaning> meanings{
      {{Kind::Communicator, MPI_HOST}, Meaning::rank},
      {{Kind::Communicator, MPI_IO}, Meaning::rank},
      {{Kind::Communicator, MPI_LASTUSEDCODE}, Meaning::error},
      {{Kind::Window, MPI_WIN_CREATE_FLAVOR}, Meaning::flavor},
      {{Kind::Window, MPI_WIN_MODEL}, Meaning::memory_model}};
  const auto meaning = meanings.find({call.subject, constant_to_layer(Meaning::keyval, keyval)});
  return meaning != meanings.end() ? integer_attribute(constant_to_program(meaning->second, *static_cast<int*>(value)))
                                   : value;
}

// Programs cannot see how the size is kept, so those two fields pass as they are.
MPI_Status ForeignInterface::read_status(const void* statuses, std::size_t index) const {
  const auto [size, source, internal] = facts_.status;
  const int* fields = static_cast<const int*>(statuses) + index * size;
  return {constant_to_layer(Meaning::rank, fields[source]), constant_to_layer(Meaning::tag, fields[source + 1]),
          constant_to_layer(Meaning::error, fields[source + 2]), fields[internal], fields[internal + 1]};
}

void ForeignInterface::write_status(void* statuses, std::size_t index, const MPI_Status& status) const {
  const auto [size, source, internal] = facts_.status;
  int* fields = static_cast<int*>(statuses) + index * size;
  fields[source] = constant_to_program(Meaning::rank, status.MPI_SOURCE);
  fields[source + 1] = constant_to_program(Meaning::tag, status.MPI_TAG);
  // Most calls must leave the error field alone, so one that still means the same is not written.
  if (constant_to_layer(Meaning::error, fields[source + 2]) != status.MPI_ERROR)
    fields[source + 2] = constant_to_program(Meaning::error, status.MPI_ERROR);
  fields[internal] = status.count;
  fields[internal + 1] = status.cancelled;
}

} // namespace headroom::smpi
