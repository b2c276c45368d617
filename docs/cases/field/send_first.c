/* send_first BYTES: two ranks send longs to each other, and only then receive. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int count = atoi(argv[1]) / sizeof(long);
  long* values = calloc(count, sizeof *values);
  MPI_Send(values, count, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Recv(values, count, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  free(values);
  return MPI_Finalize();
}
