/* gets COUNT PER_EPOCH: rank 0 fetches 8 bytes at a time from rank 1. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  double exposed = 1;
  MPI_Win window;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int count = atoi(argv[1]), per_epoch = atoi(argv[2]);
  double* fetched = malloc(count * sizeof *fetched);
  MPI_Win_create(&exposed, sizeof exposed, sizeof exposed, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  for (int i = 0; i < count; ++i) {
    if (rank == 0) MPI_Get(&fetched[i], 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window);
    if ((i + 1) % per_epoch == 0 || i + 1 == count) MPI_Win_fence(0, window);
  }
  MPI_Win_free(&window);
  free(fetched);
  return MPI_Finalize();
}
