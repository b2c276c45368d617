#include "values.hpp"

#include "sim/smpi/mpi/handles.hpp"

#include <algorithm>
#include <array>

namespace headroom::smpi {
namespace {

constexpr int kNone = INT32_MIN;
constexpr std::size_t kAbis = 3;

struct ValueRow {
  int ours;
  std::array<std::int64_t, kAbis> theirs;
};

/// For each meaning or kind, and then for each column.
using ValueTables = std::vector<std::array<std::vector<ValuePair>, kAbis>>;

void add_row(ValueTables& tables, std::size_t index, const ValueRow& row) {
  tables.resize(std::max(tables.size(), index + 1));
  for (std::size_t abi = 0; abi < kAbis; ++abi)
    if (row.theirs.at(abi) != kNone) tables[index].at(abi).push_back({row.ours, static_cast<int>(row.theirs.at(abi))});
}

// clang-format off
std::vector<std::vector<ValueRow>> rows_in_order_of_meaning() {
  return {
    {{MPI_UNDEFINED, {-32766, -32766, -32766}}},
    {{MPI_PROC_NULL, {-1, -2, -3}}, {MPI_ANY_SOURCE, {-2, -1, -1}}, {MPI_ROOT, {-3, -4, -4}},
     {MPI_UNDEFINED, {-32766, -32766, -32766}}},
    {{MPI_ANY_TAG, {-1, -1, -2}}},
    {{MPI_SUCCESS, {0, 0, 0}}, {MPI_ERR_BUFFER, {1, 1, 1}}, {MPI_ERR_COUNT, {2, 2, 2}}, {MPI_ERR_TYPE, {3, 3, 3}},
     {MPI_ERR_TAG, {4, 4, 4}}, {MPI_ERR_COMM, {5, 5, 5}}, {MPI_ERR_RANK, {6, 6, 6}}, {MPI_ERR_REQUEST, {19, 7, 7}},
     {MPI_ERR_ROOT, {7, 8, 8}}, {MPI_ERR_GROUP, {8, 9, 9}}, {MPI_ERR_OP, {9, 10, 10}},
     {MPI_ERR_TOPOLOGY, {10, 11, 11}}, {MPI_ERR_DIMS, {11, 12, 12}}, {MPI_ERR_ARG, {12, 13, 13}},
     {MPI_ERR_UNKNOWN, {13, 14, 14}}, {MPI_ERR_TRUNCATE, {14, 15, 15}}, {MPI_ERR_OTHER, {15, 16, 16}},
     {MPI_ERR_INTERN, {16, 17, 17}}, {MPI_ERR_PENDING, {18, 19, 18}}, {MPI_ERR_IN_STATUS, {17, 18, 19}},
     {MPI_ERR_ACCESS, {20, 20, 20}}, {MPI_ERR_AMODE, {21, 21, 21}}, {MPI_ERR_ASSERT, {53, 22, 22}},
     {MPI_ERR_BAD_FILE, {22, 23, 23}}, {MPI_ERR_BASE, {46, 24, 24}}, {MPI_ERR_CONVERSION, {23, 25, 25}},
     {MPI_ERR_DISP, {52, 26, 26}}, {MPI_ERR_DUP_DATAREP, {24, 27, 27}}, {MPI_ERR_FILE_EXISTS, {25, 28, 28}},
     {MPI_ERR_FILE_IN_USE, {26, 29, 29}}, {MPI_ERR_FILE, {27, 30, 30}}, {MPI_ERR_INFO_KEY, {29, 31, 31}},
     {MPI_ERR_INFO_NOKEY, {31, 32, 32}}, {MPI_ERR_INFO_VALUE, {30, 33, 33}}, {MPI_ERR_INFO, {28, 34, 34}},
     {MPI_ERR_IO, {32, 35, 35}}, {MPI_ERR_KEYVAL, {48, 36, 36}}, {MPI_ERR_LOCKTYPE, {47, 37, 37}},
     {MPI_ERR_NAME, {33, 38, 38}}, {MPI_ERR_NO_MEM, {34, 39, 39}}, {MPI_ERR_NOT_SAME, {35, 40, 40}},
     {MPI_ERR_NO_SPACE, {36, 41, 41}}, {MPI_ERR_NO_SUCH_FILE, {37, 42, 42}}, {MPI_ERR_PORT, {38, 43, 43}},
     {MPI_ERR_QUOTA, {39, 44, 44}}, {MPI_ERR_READ_ONLY, {40, 45, 45}}, {MPI_ERR_RMA_ATTACH, {56, 69, 46}},
     {MPI_ERR_RMA_CONFLICT, {49, 46, 47}}, {MPI_ERR_RMA_RANGE, {55, 68, 48}}, {MPI_ERR_RMA_SHARED, {57, 71, 49}},
     {MPI_ERR_RMA_SYNC, {50, 47, 50}}, {MPI_ERR_SERVICE, {41, 48, 51}}, {MPI_ERR_SIZE, {51, 49, 52}},
     {MPI_ERR_SPAWN, {42, 50, 53}}, {MPI_ERR_UNSUPPORTED_DATAREP, {43, 51, 54}},
     {MPI_ERR_UNSUPPORTED_OPERATION, {44, 52, 55}}, {MPI_ERR_WIN, {45, 53, 56}}, {MPI_ERR_RMA_FLAVOR, {58, 70, 57}},
     {MPI_ERR_PROC_ABORTED, {76, 74, 58}}, {MPI_ERR_VALUE_TOO_LARGE, {77, 79, 59}}, {MPI_ERR_SESSION, {75, 78, 60}}},
    {{MPI_KEYVAL_INVALID, {0x24000000, -1, 0}}, {MPI_TAG_UB, {0x64400001, 0, 501}}, {MPI_HOST, {0x64400003, 1, 503}},
     {MPI_IO, {0x64400005, 2, 502}}, {MPI_WTIME_IS_GLOBAL, {0x64400007, 3, 504}},
     {MPI_UNIVERSE_SIZE, {0x64400009, 6, 507}}, {MPI_LASTUSEDCODE, {0x6440000b, 5, 506}},
     {MPI_APPNUM, {0x6440000d, 4, 505}}, {MPI_WIN_BASE, {0x66000001, 7, 601}}, {MPI_WIN_SIZE, {0x66000003, 8, 603}},
     {MPI_WIN_DISP_UNIT, {0x66000005, 9, 602}}, {MPI_WIN_CREATE_FLAVOR, {0x66000007, 10, 604}},
     {MPI_WIN_MODEL, {0x66000009, 11, 605}}},
    {{MPI_MODE_NOCHECK, {1024, 1, 1024}}, {MPI_MODE_NOSTORE, {2048, 8, 8192}}, {MPI_MODE_NOPUT, {4096, 4, 4096}},
     {MPI_MODE_NOPRECEDE, {8192, 2, 2048}}, {MPI_MODE_NOSUCCEED, {16384, 16, 16384}}},
    {{MPI_LOCK_EXCLUSIVE, {234, 1, 301}}, {MPI_LOCK_SHARED, {235, 2, 302}}},
    {{MPI_ORDER_C, {56, 0, 12}}, {MPI_ORDER_FORTRAN, {57, 1, 15}}},
    {{MPI_DISTRIBUTE_BLOCK, {121, 0, 17}}, {MPI_DISTRIBUTE_CYCLIC, {122, 1, 18}},
     {MPI_DISTRIBUTE_NONE, {123, 2, 16}}},
    {{MPI_DISTRIBUTE_DFLT_DARG, {-49767, -1, 19}}},
    {{MPI_TYPECLASS_REAL, {1, 2, 193}}, {MPI_TYPECLASS_INTEGER, {2, 1, 192}}, {MPI_TYPECLASS_COMPLEX, {3, 3, 194}}},
    {{MPI_COMBINER_NAMED, {1, 0, 101}}, {MPI_COMBINER_DUP, {2, 1, 102}}, {MPI_COMBINER_CONTIGUOUS, {3, 2, 103}},
     {MPI_COMBINER_VECTOR, {4, 3, 104}}, {MPI_COMBINER_HVECTOR, {6, 5, 105}}, {MPI_COMBINER_INDEXED, {7, 6, 106}},
     {MPI_COMBINER_HINDEXED, {9, 8, 107}}, {MPI_COMBINER_INDEXED_BLOCK, {10, 9, 108}},
     {MPI_COMBINER_HINDEXED_BLOCK, {19, 18, 109}}, {MPI_COMBINER_STRUCT, {12, 11, 110}},
     {MPI_COMBINER_SUBARRAY, {13, 12, 111}}, {MPI_COMBINER_DARRAY, {14, 13, 112}},
     {MPI_COMBINER_F90_REAL, {15, 14, 113}}, {MPI_COMBINER_F90_COMPLEX, {16, 15, 114}},
     {MPI_COMBINER_F90_INTEGER, {17, 16, 115}}, {MPI_COMBINER_RESIZED, {18, 17, 116}},
     {MPI_COMBINER_HVECTOR_INTEGER, {5, 4, kNone}}, {MPI_COMBINER_HINDEXED_INTEGER, {8, 7, kNone}},
     {MPI_COMBINER_STRUCT_INTEGER, {11, 10, kNone}}},
    {{MPI_IDENT, {0, 0, 201}}, {MPI_CONGRUENT, {1, 1, 202}}, {MPI_SIMILAR, {2, 2, 203}}, {MPI_UNEQUAL, {3, 3, 204}}},
    {{MPI_WIN_FLAVOR_CREATE, {1, 1, 311}}, {MPI_WIN_FLAVOR_ALLOCATE, {2, 2, 312}},
     {MPI_WIN_FLAVOR_DYNAMIC, {3, 3, 313}}, {MPI_WIN_FLAVOR_SHARED, {4, 4, 314}}},
    {{MPI_WIN_SEPARATE, {1, 1, 322}}, {MPI_WIN_UNIFIED, {2, 0, 321}}},
    {{MPI_THREAD_SINGLE, {0, 0, 0}}, {MPI_THREAD_FUNNELED, {1, 1, 1024}}, {MPI_THREAD_SERIALIZED, {2, 2, 2048}},
     {MPI_THREAD_MULTIPLE, {3, 3, 4096}}},
    {{MPI_UNDEFINED, {-32766, -32766, -32766}}, {MPI_GRAPH, {1, 2, 212}}, {MPI_CART, {2, 1, 211}},
     {MPI_DIST_GRAPH, {3, 3, 213}}},
    {{MPI_UNDEFINED, {-32766, -32766, -32766}}, {MPI_COMM_TYPE_SHARED, {1, 0, 221}},
     {MPI_COMM_TYPE_HW_GUIDED, {2, 13, 223}}, {MPI_COMM_TYPE_HW_UNGUIDED, {3, 12, 222}},
     {MPI_COMM_TYPE_HW_GUIDED, {4, kNone, 224}}, {kSplitByCore, {kNone, 1, kNone}},
     {kSplitByCore, {kNone, 2, kNone}}, {kSplitByCore, {kNone, 3, kNone}}, {kSplitByCore, {kNone, 4, kNone}},
     {MPI_COMM_TYPE_SHARED, {kNone, 5, kNone}}, {MPI_COMM_TYPE_SHARED, {kNone, 6, kNone}},
     {MPI_COMM_TYPE_SHARED, {kNone, 7, kNone}}, {MPI_COMM_TYPE_SHARED, {kNone, 8, kNone}},
     {MPI_COMM_TYPE_SHARED, {kNone, 9, kNone}}},
    {{MPI_MODE_CREATE, {1, 1, 2}}, {MPI_MODE_RDONLY, {2, 2, 16}}, {MPI_MODE_WRONLY, {4, 4, 256}},
     {MPI_MODE_RDWR, {8, 8, 32}}, {MPI_MODE_DELETE_ON_CLOSE, {16, 16, 4}}, {MPI_MODE_UNIQUE_OPEN, {32, 32, 128}},
     {MPI_MODE_EXCL, {64, 64, 8}}, {MPI_MODE_APPEND, {128, 128, 1}}, {MPI_MODE_SEQUENTIAL, {256, 256, 64}}},
    {{MPI_SEEK_SET, {600, 600, 403}}, {MPI_SEEK_CUR, {602, 602, 401}}, {MPI_SEEK_END, {604, 604, 402}}},
  };
}
// clang-format on

std::optional<int> look_up(ValuePairs pairs, int value, int ValuePair::*from, int ValuePair::*to) {
  const auto found = std::ranges::find(pairs, value, from);
  return found != pairs.end() ? std::optional((*found).*to) : std::nullopt;
}

} // namespace

ValuePairs constants_of(Abi abi, Meaning meaning) {
  static const auto* const tables = [] {
    auto* all = new ValueTables;
    for (const std::vector<ValueRow>& rows : rows_in_order_of_meaning())
      for (const std::size_t index = all->size(); const ValueRow& row : rows) add_row(*all, index, row);
    return all;
  }();
  return (*tables)[static_cast<std::size_t>(meaning)][static_cast<std::size_t>(abi)];
}

ValuePairs handles_of(Abi abi, Kind kind) {
  static const auto* const tables = [] {
    auto* all = new ValueTables;
#define HANDLE(name, mpich, standard, open_mpi, variable)                                                              \
  add_row(*all, static_cast<std::size_t>(kind_of(name)), {number_of(name), {mpich, open_mpi, standard}});
#include "handles.def"
#undef HANDLE
    // The handler of MPICH's C++ bindings. They throw the exceptions themselves, so to the layer it just returns.
    add_row(*all, static_cast<std::size_t>(Kind::ErrorHandler),
            {number_of(kThrowExceptions), {0x54000002, kNone, kNone}});
    return all;
  }();
  return (*tables)[static_cast<std::size_t>(kind)][static_cast<std::size_t>(abi)];
}

std::optional<int> ours(ValuePairs pairs, int value) {
  return look_up(pairs, value, &ValuePair::theirs, &ValuePair::ours);
}
std::optional<int> theirs(ValuePairs pairs, int value) {
  return look_up(pairs, value, &ValuePair::ours, &ValuePair::theirs);
}

} // namespace headroom::smpi
