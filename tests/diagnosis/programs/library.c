/* Stands for a library that takes a communicator for each of its objects. */
#include <mpi.h>

void library_open(void) {
  MPI_Comm own;
  MPI_Comm_dup(MPI_COMM_WORLD, &own); /* inside the library */
}
