/* gather BYTES: rank 0 gathers so much from every rank. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int bytes = atoi(argv[1]);
  char *own = malloc(bytes), *all = rank == 0 ? malloc((size_t)bytes * ranks) : NULL;
  MPI_Gather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  free(all);
  free(own);
  return MPI_Finalize();
}
