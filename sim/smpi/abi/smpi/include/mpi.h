/* SMPI's interface, with what it lacks of MPI 4, and the constants that real libraries have where SMPI's would mislead.
 */
#ifndef HEADROOM_MPI_H
#define HEADROOM_MPI_H

/* SMPI declares these without the standard's const. They are declared anew in added_calls.h. */
#define MPI_Add_error_string Stock_Add_error_string
#define MPI_Compare_and_swap Stock_Compare_and_swap
#define MPI_Get_elements Stock_Get_elements
#define MPI_Get_elements_x Stock_Get_elements_x
#define MPI_Pack_external Stock_Pack_external
#define MPI_Pack_external_size Stock_Pack_external_size
#define MPI_Unpack_external Stock_Unpack_external

#ifdef __cplusplus
extern "C++" {
#include <functional>
#include <vector>
#endif
#include <simgrid/forward.h>
#include <smpi/smpi_helpers_internal.h>
/* SMPI declares its functions weak, and the linker drops a library that only weak symbols need. */
#pragma push_macro("weak")
#undef weak
#define weak unused
#include <smpi/smpi.h>
#pragma pop_macro("weak")
#ifdef __cplusplus
}
#endif

#undef MPI_Add_error_string
#undef MPI_Compare_and_swap
#undef MPI_Get_elements
#undef MPI_Get_elements_x
#undef MPI_Pack_external
#undef MPI_Pack_external_size
#undef MPI_Unpack_external

#undef MPI_VERSION
#define MPI_VERSION 4
#undef MPI_SUBVERSION
#define MPI_SUBVERSION 0

#undef MPI_MAX_ERROR_STRING
#define MPI_MAX_ERROR_STRING 512
#undef MPI_MAX_INFO_KEY
#define MPI_MAX_INFO_KEY 255
#undef MPI_MAX_INFO_VAL
#define MPI_MAX_INFO_VAL 1024
#define MPI_MAX_PSET_NAME_LEN 256
#define MPI_MAX_STRINGTAG_LEN 256

/* Open MPI's, and above MPICH's, so a buffer that is sized with it fits under both. */
#undef MPI_BSEND_OVERHEAD
#define MPI_BSEND_OVERHEAD 128

/* SMPI's is 0, which is also a rank. */
#undef MPI_ROOT
#define MPI_ROOT (-777)

/* SMPI's is 3, which is also a block length. */
#undef MPI_DISTRIBUTE_DFLT_DARG
#define MPI_DISTRIBUTE_DFLT_DARG (-888)

/* SMPI's is null, which programs also pass for an empty list of weights. */
#undef MPI_UNWEIGHTED
#define MPI_UNWEIGHTED ((int*)2)

/* Programs take it for the address from which MPI_Get_address counts. */
#undef MPI_BOTTOM
#define MPI_BOTTOM ((void*)0)

#undef MPI_MESSAGE_NULL
#define MPI_MESSAGE_NULL ((MPI_Message)0)
#undef MPI_MESSAGE_NO_PROC
#define MPI_MESSAGE_NO_PROC ((MPI_Message)1)

#define MPIO_Wait MPI_Wait
#define MPIO_Test MPI_Test
#define MPI_ERRORS_ABORT MPI_ERRORS_ARE_FATAL
#define MPI_COMM_TYPE_HW_GUIDED 2
#define MPI_COMM_TYPE_HW_UNGUIDED 3
#define MPI_F_STATUS_SIZE MPI_STATUS_SIZE
#define MPI_F_SOURCE 0
#define MPI_F_TAG 1
#define MPI_F_ERROR 2

/* clang-format off */
#define HEADROOM_FOREACH_ADDED_ERROR(ERROR) \
  ERROR(MPI_ERR_SESSION) ERROR(MPI_ERR_PROC_ABORTED) ERROR(MPI_ERR_VALUE_TOO_LARGE) \
  ERROR(MPI_T_ERR_INVALID) ERROR(MPI_T_ERR_INVALID_NAME) ERROR(MPI_T_ERR_NOT_SUPPORTED)
enum { HEADROOM_LAST_STOCK_ERROR = MPI_T_ERR_PVAR_NO_ATOMIC, HEADROOM_FOREACH_ADDED_ERROR(GENERATE_ENUM) HEADROOM_ERROR_CLASSES };
/* clang-format on */
#undef MPI_ERR_LASTCODE
#define MPI_ERR_LASTCODE 127

#undef MPI_CXX_BOOL
#undef MPI_CXX_FLOAT_COMPLEX
#undef MPI_CXX_DOUBLE_COMPLEX
#undef MPI_CXX_LONG_DOUBLE_COMPLEX
#define MPI_CXX_BOOL SMPI_PREDEFINED_POINTER(MPI_Datatype, smpi_MPI_CXX_BOOL)
#define MPI_CXX_FLOAT_COMPLEX SMPI_PREDEFINED_POINTER(MPI_Datatype, smpi_MPI_CXX_FLOAT_COMPLEX)
#define MPI_CXX_DOUBLE_COMPLEX SMPI_PREDEFINED_POINTER(MPI_Datatype, smpi_MPI_CXX_DOUBLE_COMPLEX)
#define MPI_CXX_LONG_DOUBLE_COMPLEX SMPI_PREDEFINED_POINTER(MPI_Datatype, smpi_MPI_CXX_LONG_DOUBLE_COMPLEX)

/* SMPI takes these for C's datatypes, from which a program can tell them. */
#undef MPI_INTEGER
#undef MPI_2INTEGER
#undef MPI_LOGICAL
#undef MPI_LOGICAL1
#undef MPI_LOGICAL2
#undef MPI_LOGICAL4
#undef MPI_LOGICAL8
#undef MPI_CHARACTER
#undef MPI_DOUBLE_PRECISION
#undef MPI_COMPLEX
#undef MPI_DOUBLE_COMPLEX
#define MPI_INTEGER SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[0])
#define MPI_2INTEGER SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[1])
#define MPI_LOGICAL SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[2])
#define MPI_LOGICAL1 SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[3])
#define MPI_LOGICAL2 SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[4])
#define MPI_LOGICAL4 SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[5])
#define MPI_LOGICAL8 SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[6])
#define MPI_CHARACTER SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[7])
#define MPI_DOUBLE_PRECISION SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[8])
#define MPI_COMPLEX SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[9])
#define MPI_DOUBLE_COMPLEX SMPI_PREDEFINED_POINTER(MPI_Datatype, headroom_datatypes[10])

SG_BEGIN_DECL
XBT_PUBLIC_DATA long headroom_datatypes[11];
extern SMPI_Datatype smpi_MPI_CXX_FLOAT_COMPLEX;
extern SMPI_Datatype smpi_MPI_CXX_DOUBLE_COMPLEX;
extern SMPI_Datatype smpi_MPI_CXX_LONG_DOUBLE_COMPLEX;

typedef void MPI_User_function_c(void* invec, void* inoutvec, MPI_Count* len, MPI_Datatype* datatype);

typedef void* MPI_Session;
typedef void MPI_Session_errhandler_function(MPI_Session*, int*, ...);

/* Programs that use the tool interface build, and are stopped by name at the first such call. */
typedef void* MPI_T_enum;
typedef void* MPI_T_cvar_handle;
typedef void* MPI_T_pvar_handle;
typedef void* MPI_T_pvar_session;
#define MPI_SESSION_NULL ((MPI_Session)0)
#define MPI_T_ENUM_NULL ((MPI_T_enum)0)
#define MPI_T_CVAR_HANDLE_NULL ((MPI_T_cvar_handle)0)
#define MPI_T_PVAR_HANDLE_NULL ((MPI_T_pvar_handle)0)
#define MPI_T_PVAR_ALL_HANDLES ((MPI_T_pvar_handle)1)
#define MPI_T_PVAR_SESSION_NULL ((MPI_T_pvar_session)0)
/* clang-format off */
enum { MPI_T_VERBOSITY_USER_BASIC, MPI_T_VERBOSITY_USER_DETAIL, MPI_T_VERBOSITY_USER_ALL, MPI_T_VERBOSITY_TUNER_BASIC,
       MPI_T_VERBOSITY_TUNER_DETAIL, MPI_T_VERBOSITY_TUNER_ALL, MPI_T_VERBOSITY_MPIDEV_BASIC,
       MPI_T_VERBOSITY_MPIDEV_DETAIL, MPI_T_VERBOSITY_MPIDEV_ALL };
enum { MPI_T_BIND_NO_OBJECT, MPI_T_BIND_MPI_COMM, MPI_T_BIND_MPI_DATATYPE, MPI_T_BIND_MPI_ERRHANDLER,
       MPI_T_BIND_MPI_FILE, MPI_T_BIND_MPI_GROUP, MPI_T_BIND_MPI_OP, MPI_T_BIND_MPI_REQUEST, MPI_T_BIND_MPI_WIN,
       MPI_T_BIND_MPI_MESSAGE, MPI_T_BIND_MPI_INFO };
enum { MPI_T_SCOPE_CONSTANT, MPI_T_SCOPE_READONLY, MPI_T_SCOPE_LOCAL, MPI_T_SCOPE_GROUP, MPI_T_SCOPE_GROUP_EQ,
       MPI_T_SCOPE_ALL, MPI_T_SCOPE_ALL_EQ };
enum { MPI_T_PVAR_CLASS_STATE, MPI_T_PVAR_CLASS_LEVEL, MPI_T_PVAR_CLASS_SIZE, MPI_T_PVAR_CLASS_PERCENTAGE,
       MPI_T_PVAR_CLASS_HIGHWATERMARK, MPI_T_PVAR_CLASS_LOWWATERMARK, MPI_T_PVAR_CLASS_COUNTER,
       MPI_T_PVAR_CLASS_AGGREGATE, MPI_T_PVAR_CLASS_TIMER, MPI_T_PVAR_CLASS_GENERIC };
/* clang-format on */

/* These are generated beside the copy of this header that programs get. */
#if __has_include("added_calls.h")
#include "added_calls.h"
#include "addresses.h"
#endif
SG_END_DECL

#endif
