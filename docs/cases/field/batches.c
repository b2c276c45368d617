/* batches MESSAGES: rank 0 sends a batch while rank 1 is still busy, three times over. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  static char message[1024];
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int batch = 0; batch < 3; ++batch) {
    if (rank == 1) sleep(1);
    for (int i = 0; i < atoi(argv[1]); ++i) {
      if (rank == 0) MPI_Send(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
      if (rank == 1) MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
