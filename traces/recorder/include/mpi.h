// As much of mpi.h as the recorder needs, for each binary interface that it serves. So it builds without any MPI.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN: the names, the sentinels and the casts of MPI's libraries.
#if defined(HEADROOM_ABI_mpich)
#define BY_ABI(mpich, open_mpi, standard) mpich
#define HANDLE_TYPE(Type) using Type = int
#define PREDEFINED(Type, name, mpich, open_mpi, standard) inline constexpr Type name = mpich
struct MPI_Status {
  int internal[2], MPI_SOURCE, MPI_TAG, MPI_ERROR;
};
#elif defined(HEADROOM_ABI_openmpi)
#define BY_ABI(mpich, open_mpi, standard) open_mpi
#define HANDLE_TYPE(Type) using Type = struct Type##_object*
#define PREDEFINED(Type, name, mpich, open_mpi, standard)                                                              \
  extern "C" [[gnu::visibility("default")]] char open_mpi[];                                                           \
  inline const Type name = reinterpret_cast<Type>(open_mpi)
struct MPI_Status {
  int MPI_SOURCE, MPI_TAG, MPI_ERROR, internal[3];
};
#else
#define BY_ABI(mpich, open_mpi, standard) standard
#define HANDLE_TYPE(Type) using Type = struct Type##_object*
#define PREDEFINED(Type, name, mpich, open_mpi, standard) inline const Type name = reinterpret_cast<Type>(standard)
struct MPI_Status {
  int MPI_SOURCE, MPI_TAG, MPI_ERROR, internal[5];
};
#endif

using MPI_Aint = std::ptrdiff_t;
using MPI_Offset = long long;
using MPI_Count = long long;
using MPI_Fint = int;
using Range = int[3];
using MPI_File = struct MPI_File_object*;
HANDLE_TYPE(MPI_Comm);
HANDLE_TYPE(MPI_Datatype);
HANDLE_TYPE(MPI_Errhandler);
HANDLE_TYPE(MPI_Group);
HANDLE_TYPE(MPI_Info);
HANDLE_TYPE(MPI_Message);
HANDLE_TYPE(MPI_Op);
HANDLE_TYPE(MPI_Request);
HANDLE_TYPE(MPI_Session);
HANDLE_TYPE(MPI_Win);

PREDEFINED(MPI_Comm, MPI_COMM_NULL, 0x04000000, ompi_mpi_comm_null, 256);
PREDEFINED(MPI_Comm, MPI_COMM_WORLD, 0x44000000, ompi_mpi_comm_world, 257);
PREDEFINED(MPI_Comm, MPI_COMM_SELF, 0x44000001, ompi_mpi_comm_self, 258);
PREDEFINED(MPI_Datatype, MPI_DATATYPE_NULL, 0x0c000000, ompi_mpi_datatype_null, 512);
PREDEFINED(MPI_Errhandler, MPI_ERRHANDLER_NULL, 0x14000000, ompi_mpi_errhandler_null, 320);
PREDEFINED(MPI_Errhandler, MPI_ERRORS_ARE_FATAL, 0x54000000, ompi_mpi_errors_are_fatal, 321);
PREDEFINED(MPI_Errhandler, MPI_ERRORS_RETURN, 0x54000001, ompi_mpi_errors_return, 323);
PREDEFINED(MPI_Group, MPI_GROUP_NULL, 0x08000000, ompi_mpi_group_null, 264);
PREDEFINED(MPI_Group, MPI_GROUP_EMPTY, 0x48000000, ompi_mpi_group_empty, 265);
PREDEFINED(MPI_Info, MPI_INFO_NULL, 0x1c000000, ompi_mpi_info_null, 304);
PREDEFINED(MPI_Message, MPI_MESSAGE_NULL, 0x2c000000, ompi_message_null, 296);
PREDEFINED(MPI_Message, MPI_MESSAGE_NO_PROC, 0x6c000000, ompi_message_no_proc, 297);
PREDEFINED(MPI_Op, MPI_OP_NULL, 0x18000000, ompi_mpi_op_null, 32);
PREDEFINED(MPI_Op, MPI_NO_OP, 0x5800000e, ompi_mpi_op_no_op, 61);
PREDEFINED(MPI_Request, MPI_REQUEST_NULL, 0x2c000000, ompi_request_null, 384);
PREDEFINED(MPI_Win, MPI_WIN_NULL, 0x20000000, ompi_mpi_win_null, 272);
#ifdef HEADROOM_ABI_mpich
inline constexpr MPI_File MPI_FILE_NULL = nullptr;
#else
PREDEFINED(MPI_File, MPI_FILE_NULL, 0, ompi_mpi_file_null, 280);
#endif

inline constexpr int MPI_SUCCESS = BY_ABI(0, 0, 0);
inline constexpr int MPI_ERR_TRUNCATE = BY_ABI(14, 15, 15);
inline constexpr int MPI_UNDEFINED = BY_ABI(-32766, -32766, -32766);
inline constexpr int MPI_PROC_NULL = BY_ABI(-1, -2, -3);
inline constexpr int MPI_ANY_SOURCE = BY_ABI(-2, -1, -1);
inline constexpr int MPI_ROOT = BY_ABI(-3, -4, -4);
inline constexpr int MPI_ANY_TAG = BY_ABI(-1, -1, -2);
inline constexpr int MPI_KEYVAL_INVALID = BY_ABI(0x24000000, -1, 0);
inline constexpr int MPI_TAG_UB = BY_ABI(0x64400001, 0, 501);
inline constexpr int MPI_BSEND_OVERHEAD = BY_ABI(96, 128, 512);
inline constexpr int MPI_LOCK_EXCLUSIVE = BY_ABI(234, 1, 301);
inline constexpr int MPI_MODE_NOCHECK = BY_ABI(1024, 1, 1024);
inline constexpr int MPI_MODE_NOPRECEDE = BY_ABI(8192, 2, 2048);
inline constexpr int MPI_MODE_NOSUCCEED = BY_ABI(16384, 16, 16384);
inline constexpr int MPI_GRAPH = BY_ABI(1, 2, 212);
inline constexpr int MPI_CART = BY_ABI(2, 1, 211);
inline constexpr int MPI_DIST_GRAPH = BY_ABI(3, 3, 213);
inline constexpr int MPI_COMM_TYPE_SHARED = BY_ABI(1, 0, 221);
inline constexpr int MPI_MAX_LIBRARY_VERSION_STRING = 8192;
#define MPI_IN_PLACE reinterpret_cast<void*>(BY_ABI(-1, 1, 1))
#define MPI_BUFFER_AUTOMATIC reinterpret_cast<void*>(BY_ABI(-2, 4, 2))
#define MPI_STATUS_IGNORE reinterpret_cast<MPI_Status*>(BY_ABI(1, 0, 0))
#define MPI_STATUSES_IGNORE MPI_STATUS_IGNORE

#pragma GCC visibility push(default)
extern "C" {
#include "traces/recorder/prototypes.h"
}
#pragma GCC visibility pop
// NOLINTEND
