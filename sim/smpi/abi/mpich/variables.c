/* The variables that MPICH's library exports. Its Fortran bindings write some, so each rank loads a copy. */
struct Status {
  int fields[5];
};

/* NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): MPICH's names, with the layer's values. */
int* MPI_UNWEIGHTED = (int*)2;
int* MPI_WEIGHTS_EMPTY = (int*)1;
int* MPIR_C_MPI_UNWEIGHTED = (int*)2;
int* MPIR_C_MPI_WEIGHTS_EMPTY = (int*)1;
void* MPI_T_PVAR_ALL_HANDLES;

int* MPI_F_STATUS_IGNORE;
int* MPI_F_STATUSES_IGNORE;
int MPIR_F08_MPI_BOTTOM;
int MPIR_F08_MPI_IN_PLACE;
struct Status MPIR_F08_MPI_STATUS_IGNORE_OBJ;
struct Status MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
struct Status* MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
struct Status* MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int MPIR_fortran_true = 1;
int MPIR_fortran_false = 0;
/* NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr) */
