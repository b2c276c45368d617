#include "constants.hpp"

#include "sim/smpi/abi/fortran/handles.hpp"
#include "sim/smpi/abi/fortran/predefined.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi::mpich {
namespace {

struct Pair {
  int ours;
  int theirs;
};
using Pairs = std::vector<Pair>;

constexpr int kLastErrorCode = 0x3fffffff;
constexpr int kAssertionShift = 10;
constexpr unsigned kMadeByProgram = 0xc0000000;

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
// clang-format on

const Pairs& handles_of(Kind kind) {
  static const auto by_kind = [] {
    std::array<Pairs, static_cast<std::size_t>(Kind::Memory) + 1> all;
#define HEADROOM_ADD(name, kind, number, mpich)                                                                        \
  if constexpr ((mpich) != 0) all[static_cast<std::size_t>(Kind::kind)].push_back({number, static_cast<int>(mpich)});
    HEADROOM_FORTRAN_HANDLES(HEADROOM_ADD)
    return all;
  }();
  return by_kind[static_cast<std::size_t>(kind)];
}

std::optional<int> look_up(const Pairs& pairs, int value, int Pair::*from, int Pair::*to) {
  const auto found = std::ranges::find(pairs, value, from);
  return found != pairs.end() ? std::optional((*found).*to) : std::nullopt;
}
std::optional<int> ours(const Pairs& pairs, int value) { return look_up(pairs, value, &Pair::theirs, &Pair::ours); }
std::optional<int> theirs(const Pairs& pairs, int value) { return look_up(pairs, value, &Pair::ours, &Pair::theirs); }

} // namespace

bool is_fortran_key(int keyval) { return keyval > 0 && keyval % 2 == 0 && ours(pairs_of(Meaning::keyval), keyval - 1); }

int from_mpich(Meaning meaning, int value) {
  const Pairs& pairs = pairs_of(meaning);
  if (meaning == Meaning::error && value > kLastErrorCode) return value - kLastErrorCode + MPI_ERR_LASTCODE;
  if (meaning == Meaning::keyval && is_fortran_key(value)) --value;
  if (meaning != Meaning::assertion) return ours(pairs, value).value_or(value);
  int flags = (value & ((1 << kAssertionShift) - 1)) << kAssertionShift; // Wrong flags stay wrong.
  for (const Pair& flag : pairs) flags |= (value & flag.theirs) != 0 ? flag.ours : 0;
  return flags;
}

int to_mpich(Meaning meaning, int value) {
  if (meaning == Meaning::error && value >= MPI_ERR_LASTCODE && value <= me().errors.last_code)
    return value - MPI_ERR_LASTCODE + kLastErrorCode;
  return theirs(pairs_of(meaning), value).value_or(value);
}

MPI_Fint fortran_number(Kind kind, int handle) {
  constexpr MPI_Fint kNoNumber = -99;
  const auto bits = static_cast<unsigned>(handle);
  if ((bits & kMadeByProgram) == kMadeByProgram) return static_cast<MPI_Fint>(bits & ~kMadeByProgram);
  return ours(handles_of(kind), handle).value_or(kNoNumber);
}

int handle_of(Kind kind, void* object) {
  if (object == throwing_handler()) return kThrowExceptions;
  const MPI_Fint number = fortran::number_of(kind, object);
  return theirs(handles_of(kind), number).value_or(static_cast<int>(static_cast<unsigned>(number) | kMadeByProgram));
}

void* throwing_handler() {
  static ErrorHandler handler{[](void* /*owner*/, int* /*code*/) {}};
  return &handler;
}

// Programs cannot see how the size is kept, so those two fields pass as they are.
MPI_Status from_mpich(const Status& status) {
  return {from_mpich(Meaning::rank, status.source), from_mpich(Meaning::tag, status.tag),
          from_mpich(Meaning::error, status.error), status.count, status.cancelled};
}

void update(Status& place, const MPI_Status& status) {
  const int error = from_mpich(Meaning::error, place.error) == status.MPI_ERROR
                        ? place.error
                        : to_mpich(Meaning::error, status.MPI_ERROR);
  place = {status.count, status.cancelled, to_mpich(Meaning::rank, status.MPI_SOURCE),
           to_mpich(Meaning::tag, status.MPI_TAG), error};
}

} // namespace headroom::smpi::mpich
