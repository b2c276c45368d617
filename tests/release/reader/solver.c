/* Leaks a communicator in each step, on purpose, if it is given arguments. */
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0; step < 12; ++step) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Barrier(comm);
    if (argc == 1) MPI_Comm_free(&comm);
  }
  return MPI_Finalize();
}
