AC_INIT([solver], [1])
AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
AC_CHECK_FUNC([MPI_Init], [], [AC_MSG_ERROR([MPI_Init is missing])])
AC_CHECK_FUNC([MPI_No_such_call], [AC_MSG_ERROR([every function seems to exist])])
AC_RUN_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return MPI_SUCCESS;])], [], [AC_MSG_ERROR([programs do not start])])
