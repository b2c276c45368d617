/* through_master COUNT [K]: workers send small results to rank 0, which passes each on to rank 1.
   With K, every Kth send is synchronous. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank, ranks, result = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int count = atoi(argv[1]), every = argc > 2 ? atoi(argv[2]) : 0;
  for (int i = 1; i <= count; ++i) {
    if (rank >= 2 && every > 0 && i % every == 0)
      MPI_Ssend(&result, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    else if (rank >= 2)
      MPI_Send(&result, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int worker = 2; rank < 2 && worker < ranks; ++worker) {
      MPI_Recv(&result, 1, MPI_INT, rank == 0 ? worker : 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 0) MPI_Send(&result, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    }
  }
  return MPI_Finalize();
}
