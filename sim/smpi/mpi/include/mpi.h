// MPI's types and constants as the layer has them inside. No program sees this header: sim/smpi/abi converts from the
// mpi.h that the program was built with.
//
// A handle is a 32-bit number with a type of its own. The integer constants are those of headroom's public mpi.h, so
// that the most common interface needs no conversion for them.
#pragma once

#include "sim/smpi/mpi/predefined_handles.hpp"

#include <cstddef>
#include <cstdint>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): the standard's names and sentinels.
namespace headroom {

#include "sim/smpi/constants.hpp"

using MPI_Aint = std::ptrdiff_t;
using MPI_Offset = long long;
using MPI_Count = long long;
using MPI_Fint = int;

enum class MPI_Comm : MPI_Fint {};
enum class MPI_Datatype : MPI_Fint {};
enum class MPI_Errhandler : MPI_Fint {};
enum class MPI_File : MPI_Fint {};
enum class MPI_Group : MPI_Fint {};
enum class MPI_Info : MPI_Fint {};
enum class MPI_Message : MPI_Fint {};
enum class MPI_Op : MPI_Fint {};
enum class MPI_Request : MPI_Fint {};
enum class MPI_Session : MPI_Fint {};
enum class MPI_Win : MPI_Fint {};

#define HEADROOM_DEFINE_HANDLE(name, type, number) inline constexpr type name{number};
HEADROOM_PREDEFINED_HANDLES(HEADROOM_DEFINE_HANDLE)
#undef HEADROOM_DEFINE_HANDLE

/// A split type for the hardware that no two ranks share. Only Open MPI has constants for that.
inline constexpr int kSplitByCore = 100;

/// The handler of the C++ bindings of MPI 2.
inline constexpr MPI_Errhandler kThrowExceptions{44};

struct MPI_Status {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int count;     ///< The low 32 bits of the size in bytes.
  int cancelled; ///< Bit 0, with the rest of the size above it.
};
static_assert(sizeof(MPI_Status) == MPI_STATUS_SIZE * sizeof(MPI_Fint), "a status has one layout in C and Fortran");

inline constexpr MPI_Status* MPI_STATUS_IGNORE = nullptr;
inline constexpr MPI_Status* MPI_STATUSES_IGNORE = nullptr;
inline constexpr void* MPI_BOTTOM = nullptr;
#define MPI_IN_PLACE (reinterpret_cast<void*>(-222))
#define MPI_WEIGHTS_EMPTY (reinterpret_cast<int*>(1))
#define MPI_UNWEIGHTED (reinterpret_cast<int*>(2))

} // namespace headroom
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
