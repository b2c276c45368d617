/* Two ranks take turns to send, each time on a new communicator. */
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Comm copies[4];
  int rank, value = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 4; ++i) {
    MPI_Comm_dup(MPI_COMM_WORLD, &copies[i]);
    if (rank == i % 2)
      MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, copies[i]);
    else
      MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, copies[i], MPI_STATUS_IGNORE);
  }
  for (int i = 0; i < 4; ++i) MPI_Comm_free(&copies[i]);
  return MPI_Finalize();
}
