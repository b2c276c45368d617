#include "interface.hpp"

#include "sim/smpi/abi/integer_attributes.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace headroom::smpi::mpich {
namespace {

struct ConstantPair {
  int ours;
  int theirs;
};
using Pairs = std::vector<ConstantPair>;

constexpr int kLastErrorCode = 0x3fffffff;
constexpr int kAssertionShift = 10;
constexpr unsigned kMadeByProgram = 0xc0000000;
constexpr Word kInPlace = -1;
constexpr Word kStatusIgnore = 1;
/// The error handler of MPICH's C++ bindings. They throw the exceptions themselves, so to the layer it just returns.
constexpr MPI_Errhandler kThrowExceptions{44};

template <class Handle> std::pair<Kind, ConstantPair> handle(Handle ours, unsigned theirs) {
  return {HandleTraits<Handle>::kKind, {number_of(ours), static_cast<int>(theirs)}};
}

// clang-format off
const Pairs& pairs_of(Meaning meaning) {
  static const std::array<Pairs, static_cast<std::size_t>(Meaning::memory_model) + 1> in_order_of_meaning{{
    {{MPI_UNDEFINED, -32766}},
    {{MPI_PROC_NULL, -1}, {MPI_ANY_SOURCE, -2}, {MPI_ROOT, -3}, {MPI_UNDEFINED, -32766}},
    {{MPI_ANY_TAG, -1}},
    {{MPI_SUCCESS, 0},
     {MPI_ERR_BUFFER, 1}, {MPI_ERR_COUNT, 2}, {MPI_ERR_TYPE, 3}, {MPI_ERR_TAG, 4},
     {MPI_ERR_COMM, 5}, {MPI_ERR_RANK, 6}, {MPI_ERR_ROOT, 7}, {MPI_ERR_GROUP, 8},
     {MPI_ERR_OP, 9}, {MPI_ERR_TOPOLOGY, 10}, {MPI_ERR_DIMS, 11}, {MPI_ERR_ARG, 12},
     {MPI_ERR_UNKNOWN, 13}, {MPI_ERR_TRUNCATE, 14}, {MPI_ERR_OTHER, 15}, {MPI_ERR_INTERN, 16},
     {MPI_ERR_IN_STATUS, 17}, {MPI_ERR_PENDING, 18}, {MPI_ERR_REQUEST, 19}, {MPI_ERR_ACCESS, 20},
     {MPI_ERR_AMODE, 21}, {MPI_ERR_BAD_FILE, 22}, {MPI_ERR_CONVERSION, 23}, {MPI_ERR_DUP_DATAREP, 24},
     {MPI_ERR_FILE_EXISTS, 25}, {MPI_ERR_FILE_IN_USE, 26}, {MPI_ERR_FILE, 27}, {MPI_ERR_INFO, 28},
     {MPI_ERR_INFO_KEY, 29}, {MPI_ERR_INFO_VALUE, 30}, {MPI_ERR_INFO_NOKEY, 31}, {MPI_ERR_IO, 32},
     {MPI_ERR_NAME, 33}, {MPI_ERR_NO_MEM, 34}, {MPI_ERR_NOT_SAME, 35}, {MPI_ERR_NO_SPACE, 36},
     {MPI_ERR_NO_SUCH_FILE, 37}, {MPI_ERR_PORT, 38}, {MPI_ERR_QUOTA, 39}, {MPI_ERR_READ_ONLY, 40},
     {MPI_ERR_SERVICE, 41}, {MPI_ERR_SPAWN, 42}, {MPI_ERR_UNSUPPORTED_DATAREP, 43}, {MPI_ERR_UNSUPPORTED_OPERATION, 44},
     {MPI_ERR_WIN, 45}, {MPI_ERR_BASE, 46}, {MPI_ERR_LOCKTYPE, 47}, {MPI_ERR_KEYVAL, 48},
     {MPI_ERR_RMA_CONFLICT, 49}, {MPI_ERR_RMA_SYNC, 50}, {MPI_ERR_SIZE, 51}, {MPI_ERR_DISP, 52},
     {MPI_ERR_ASSERT, 53}, {MPI_ERR_RMA_RANGE, 55}, {MPI_ERR_RMA_ATTACH, 56}, {MPI_ERR_RMA_SHARED, 57},
     {MPI_ERR_RMA_FLAVOR, 58}, {MPI_ERR_SESSION, 75}, {MPI_ERR_PROC_ABORTED, 76}, {MPI_ERR_VALUE_TOO_LARGE, 77}},
    {{MPI_KEYVAL_INVALID, 0x24000000}, {MPI_TAG_UB, 0x64400001}, {MPI_HOST, 0x64400003}, {MPI_IO, 0x64400005},
     {MPI_WTIME_IS_GLOBAL, 0x64400007}, {MPI_UNIVERSE_SIZE, 0x64400009}, {MPI_LASTUSEDCODE, 0x6440000b},
     {MPI_APPNUM, 0x6440000d}, {MPI_WIN_BASE, 0x66000001}, {MPI_WIN_SIZE, 0x66000003}, {MPI_WIN_DISP_UNIT, 0x66000005},
     {MPI_WIN_CREATE_FLAVOR, 0x66000007}, {MPI_WIN_MODEL, 0x66000009}},
    {{MPI_MODE_NOCHECK, 1024}, {MPI_MODE_NOSTORE, 2048}, {MPI_MODE_NOPUT, 4096}, {MPI_MODE_NOPRECEDE, 8192},
     {MPI_MODE_NOSUCCEED, 16384}},
    {{MPI_LOCK_EXCLUSIVE, 234}, {MPI_LOCK_SHARED, 235}},
    {{MPI_ORDER_C, 56}, {MPI_ORDER_FORTRAN, 57}},
    {{MPI_DISTRIBUTE_BLOCK, 121}, {MPI_DISTRIBUTE_CYCLIC, 122}, {MPI_DISTRIBUTE_NONE, 123}},
    {{MPI_DISTRIBUTE_DFLT_DARG, -49767}},
    {{MPI_TYPECLASS_REAL, 1}, {MPI_TYPECLASS_INTEGER, 2}, {MPI_TYPECLASS_COMPLEX, 3}},
    {{MPI_COMBINER_NAMED, 1}, {MPI_COMBINER_DUP, 2}, {MPI_COMBINER_CONTIGUOUS, 3},
     {MPI_COMBINER_VECTOR, 4}, {MPI_COMBINER_HVECTOR_INTEGER, 5}, {MPI_COMBINER_HVECTOR, 6},
     {MPI_COMBINER_INDEXED, 7}, {MPI_COMBINER_HINDEXED_INTEGER, 8}, {MPI_COMBINER_HINDEXED, 9},
     {MPI_COMBINER_INDEXED_BLOCK, 10}, {MPI_COMBINER_STRUCT_INTEGER, 11}, {MPI_COMBINER_STRUCT, 12},
     {MPI_COMBINER_SUBARRAY, 13}, {MPI_COMBINER_DARRAY, 14}, {MPI_COMBINER_F90_REAL, 15},
     {MPI_COMBINER_F90_COMPLEX, 16}, {MPI_COMBINER_F90_INTEGER, 17}, {MPI_COMBINER_RESIZED, 18},
     {MPI_COMBINER_HINDEXED_BLOCK, 19}},
    {{MPI_IDENT, 0}, {MPI_CONGRUENT, 1}, {MPI_SIMILAR, 2}, {MPI_UNEQUAL, 3}},
    {{MPI_WIN_FLAVOR_CREATE, 1}, {MPI_WIN_FLAVOR_ALLOCATE, 2}, {MPI_WIN_FLAVOR_DYNAMIC, 3}, {MPI_WIN_FLAVOR_SHARED, 4}},
    {{MPI_WIN_SEPARATE, 1}, {MPI_WIN_UNIFIED, 2}}}};
  return in_order_of_meaning[static_cast<std::size_t>(meaning)];
}

const std::vector<std::pair<Kind, ConstantPair>> kPredefinedHandles{
    handle(MPI_REQUEST_NULL, 0x2c000000), handle(MPI_COMM_NULL, 0x04000000), handle(MPI_COMM_WORLD, 0x44000000),
    handle(MPI_COMM_SELF, 0x44000001), handle(MPI_GROUP_NULL, 0x08000000), handle(MPI_GROUP_EMPTY, 0x48000000),
    handle(MPI_WIN_NULL, 0x20000000), handle(MPI_INFO_NULL, 0x1c000000), handle(MPI_INFO_ENV, 0x5c000001),
    handle(MPI_MESSAGE_NULL, 0x2c000000), handle(MPI_MESSAGE_NO_PROC, 0x6c000000),
    handle(MPI_ERRHANDLER_NULL, 0x14000000), handle(MPI_ERRORS_RETURN, 0x54000001),
    handle(MPI_ERRORS_ARE_FATAL, 0x54000000), handle(MPI_ERRORS_ABORT, 0x54000003), handle(MPI_OP_NULL, 0x18000000),
    handle(MPI_MAX, 0x58000001), handle(MPI_MIN, 0x58000002), handle(MPI_MAXLOC, 0x5800000c),
    handle(MPI_MINLOC, 0x5800000b), handle(MPI_SUM, 0x58000003), handle(MPI_PROD, 0x58000004),
    handle(MPI_LAND, 0x58000005), handle(MPI_LOR, 0x58000007), handle(MPI_LXOR, 0x58000009),
    handle(MPI_BAND, 0x58000006), handle(MPI_BOR, 0x58000008), handle(MPI_BXOR, 0x5800000a),
    handle(MPI_REPLACE, 0x5800000d), handle(MPI_NO_OP, 0x5800000e), handle(MPI_DATATYPE_NULL, 0x0c000000),
    handle(MPI_BYTE, 0x4c00010d), handle(MPI_CHARACTER, 0x4c00011a), handle(MPI_INTEGER, 0x4c00041b),
    handle(MPI_INT, 0x4c000405), handle(MPI_INTEGER1, 0x4c00012d), handle(MPI_INTEGER2, 0x4c00022f),
    handle(MPI_INTEGER4, 0x4c000430), handle(MPI_INTEGER8, 0x4c000831), handle(MPI_REAL, 0x4c00041c),
    handle(MPI_REAL4, 0x4c000427), handle(MPI_REAL8, 0x4c000829), handle(MPI_DOUBLE_PRECISION, 0x4c00081f),
    handle(MPI_DOUBLE, 0x4c00080b), handle(MPI_COMPLEX, 0x4c00081e), handle(MPI_DOUBLE_COMPLEX, 0x4c001022),
    handle(MPI_2INTEGER, 0x4c000820), handle(MPI_2INT, 0x4c000816), handle(MPI_LOGICAL, 0x4c00041d),
    handle(MPI_2REAL, 0x4c000821), handle(MPI_2DOUBLE_PRECISION, 0x4c001023), handle(MPI_AINT, 0x4c000843),
    handle(MPI_OFFSET, 0x4c000844), handle(MPI_COUNT, 0x4c000845), handle(MPI_REAL16, 0x4c00102b),
    handle(MPI_PACKED, 0x4c00010f), handle(MPI_COMPLEX8, 0x4c000828), handle(MPI_COMPLEX16, 0x4c00102a),
    handle(MPI_COMPLEX32, 0x4c00202c), handle(MPI_LB, 0x4c000010), handle(MPI_UB, 0x4c000011),
    handle(MPI_CHAR, 0x4c000101), handle(MPI_INT8_T, 0x4c000137), handle(MPI_INT16_T, 0x4c000238),
    handle(MPI_INT32_T, 0x4c000439), handle(MPI_INT64_T, 0x4c00083a), handle(MPI_UINT8_T, 0x4c00013b),
    handle(MPI_UINT16_T, 0x4c00023c), handle(MPI_UINT32_T, 0x4c00043d), handle(MPI_UINT64_T, 0x4c00083e),
    handle(MPI_C_COMPLEX, 0x4c000840), handle(MPI_C_DOUBLE_COMPLEX, 0x4c001041), handle(MPI_FLOAT, 0x4c00040a),
    handle(MPI_SHORT, 0x4c000203), handle(MPI_LONG, 0x4c000807), handle(MPI_LONG_LONG, 0x4c000809),
    handle(MPI_SIGNED_CHAR, 0x4c000118), handle(MPI_UNSIGNED_CHAR, 0x4c000102),
    handle(MPI_UNSIGNED_SHORT, 0x4c000204), handle(MPI_UNSIGNED, 0x4c000406), handle(MPI_UNSIGNED_LONG, 0x4c000808),
    handle(MPI_UNSIGNED_LONG_LONG, 0x4c000819), handle(MPI_LONG_DOUBLE, 0x4c00100c), handle(MPI_WCHAR, 0x4c00040e),
    handle(MPI_C_BOOL, 0x4c00013f), handle(MPI_C_LONG_DOUBLE_COMPLEX, 0x4c002042), handle(MPI_FLOAT_INT, 0x8c000000),
    handle(MPI_DOUBLE_INT, 0x8c000001), handle(MPI_LONG_INT, 0x8c000002), handle(MPI_SHORT_INT, 0x8c000003),
    handle(MPI_LONG_DOUBLE_INT, 0x8c000004), handle(MPI_CXX_BOOL, 0x4c000133),
    handle(MPI_CXX_FLOAT_COMPLEX, 0x4c000834), handle(MPI_CXX_DOUBLE_COMPLEX, 0x4c001035),
    handle(MPI_CXX_LONG_DOUBLE_COMPLEX, 0x4c002036),
    handle(kThrowExceptions, 0x54000002)};
// clang-format on

const Pairs& handles_of(Kind kind) {
  static const auto by_kind = [] {
    std::array<Pairs, static_cast<std::size_t>(Kind::Memory) + 1> all;
    for (const auto& [its_kind, pair] : kPredefinedHandles) all.at(static_cast<std::size_t>(its_kind)).push_back(pair);
    return all;
  }();
  return by_kind[static_cast<std::size_t>(kind)];
}

std::optional<int> look_up(const Pairs& pairs, int value, int ConstantPair::*from, int ConstantPair::*to) {
  const auto found = std::ranges::find(pairs, value, from);
  return found != pairs.end() ? std::optional((*found).*to) : std::nullopt;
}

std::optional<int> ours(const Pairs& pairs, int value) {
  return look_up(pairs, value, &ConstantPair::theirs, &ConstantPair::ours);
}

std::optional<int> theirs(const Pairs& pairs, int value) {
  return look_up(pairs, value, &ConstantPair::ours, &ConstantPair::theirs);
}

/// MPICH gives each predefined key a second value, with which a query returns the integer and not its address.
bool is_fortran_key(int keyval) { return keyval > 0 && keyval % 2 == 0 && ours(pairs_of(Meaning::keyval), keyval - 1); }

} // namespace

MPI_Fint MpichInterface::handle_to_layer(Kind kind, Word handle) const {
  if (kind == Kind::File) return std::in_range<MPI_Fint>(handle) ? static_cast<MPI_Fint>(handle) : kInvalidHandle;
  const auto bits = static_cast<unsigned>(handle);
  if ((bits & kMadeByProgram) == kMadeByProgram) return static_cast<MPI_Fint>(bits & ~kMadeByProgram);
  return ours(handles_of(kind), static_cast<int>(bits)).value_or(kInvalidHandle);
}

Word MpichInterface::handle_to_program(Kind kind, MPI_Fint number) const {
  if (kind == Kind::File) return number;
  const auto predefined = number < kFirstMade ? theirs(handles_of(kind), number) : std::nullopt;
  return predefined.value_or(static_cast<int>(static_cast<unsigned>(number) | kMadeByProgram));
}

int MpichInterface::constant_to_layer(Meaning meaning, int value) const {
  const Pairs& pairs = pairs_of(meaning);
  if (meaning == Meaning::error && value > kLastErrorCode) return value - kLastErrorCode + MPI_ERR_LASTCODE;
  if (meaning == Meaning::keyval && is_fortran_key(value)) --value;
  if (meaning != Meaning::assertion) return ours(pairs, value).value_or(value);
  int flags = (value & ((1 << kAssertionShift) - 1)) << kAssertionShift; // Wrong flags stay wrong.
  for (const ConstantPair& flag : pairs) flags |= (value & flag.theirs) != 0 ? flag.ours : 0;
  return flags;
}

int MpichInterface::constant_to_program(Meaning meaning, int value) const {
  if (meaning == Meaning::error && value >= MPI_ERR_LASTCODE && value <= me().errors.last_code)
    return value - MPI_ERR_LASTCODE + kLastErrorCode;
  return theirs(pairs_of(meaning), value).value_or(value);
}

void* MpichInterface::buffer_to_layer(void* address) const {
  return reinterpret_cast<Word>(address) == kInPlace ? MPI_IN_PLACE : address;
}

void* MpichInterface::attribute_to_program(const Call& call, int keyval, void* value) const {
  const int key = constant_to_layer(Meaning::keyval, keyval);
  if (key >= 0) return value;
  static const std::map<std::pair<Kind, int>, Meaning> meanings{
      {{Kind::Communicator, MPI_HOST}, Meaning::rank},
      {{Kind::Communicator, MPI_IO}, Meaning::rank},
      {{Kind::Communicator, MPI_LASTUSEDCODE}, Meaning::error},
      {{Kind::Window, MPI_WIN_CREATE_FLAVOR}, Meaning::flavor},
      {{Kind::Window, MPI_WIN_MODEL}, Meaning::memory_model}};
  if (const auto meaning = meanings.find({call.subject, key}); meaning != meanings.end())
    value = integer_attribute(constant_to_program(meaning->second, *static_cast<int*>(value)));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the query returns the integer in place of a pointer.
  return is_fortran_key(keyval) ? reinterpret_cast<void*>(attribute_value(call.subject, key, value)) : value;
}

bool MpichInterface::ignores_statuses(const void* statuses) const {
  return statuses == nullptr || reinterpret_cast<Word>(statuses) == kStatusIgnore;
}

// Programs cannot see how the size is kept, so those two fields pass as they are.
MPI_Status MpichInterface::read_status(const void* statuses, std::size_t index) const {
  const MpichStatus& status = static_cast<const MpichStatus*>(statuses)[index];
  return {constant_to_layer(Meaning::rank, status.source), constant_to_layer(Meaning::tag, status.tag),
          constant_to_layer(Meaning::error, status.error), status.count, status.cancelled};
}

// Most calls must leave the error field alone, so one that still means the same is not written.
void MpichInterface::write_status(void* statuses, std::size_t index, const MPI_Status& status) const {
  MpichStatus& place = static_cast<MpichStatus*>(statuses)[index];
  const int error = constant_to_layer(Meaning::error, place.error) == status.MPI_ERROR
                        ? place.error
                        : constant_to_program(Meaning::error, status.MPI_ERROR);
  place = {status.count, status.cancelled, constant_to_program(Meaning::rank, status.MPI_SOURCE),
           constant_to_program(Meaning::tag, status.MPI_TAG), error};
}

} // namespace headroom::smpi::mpich
