/* SMPI's interface, with the constants that real libraries have where SMPI's would mislead. */
#ifndef HEADROOM_MPI_H
#define HEADROOM_MPI_H

#ifdef __cplusplus
extern "C++" {
#endif
#include <smpi/smpi.h>
#ifdef __cplusplus
}
#endif

#undef MPI_MAX_ERROR_STRING
#define MPI_MAX_ERROR_STRING 512

/* The largest among the libraries that have a profile, so a buffer that is sized with it fits under each. */
#undef MPI_BSEND_OVERHEAD
#define MPI_BSEND_OVERHEAD 128

/* SMPI's is 0, which is also a rank. */
#undef MPI_ROOT
#define MPI_ROOT (-777)

#undef MPI_MESSAGE_NULL
#define MPI_MESSAGE_NULL ((MPI_Message)0)
#undef MPI_MESSAGE_NO_PROC
#define MPI_MESSAGE_NO_PROC ((MPI_Message)1)

#endif
