/* open_requests PASSES: a rank sends to itself and receives, and waits for all of it only in the end. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int passes = atoi(argv[1]);
  int* received = malloc(passes * sizeof *received);
  MPI_Request* requests = malloc(2 * passes * sizeof *requests);
  for (int pass = 0; pass < passes; ++pass) {
    MPI_Isend(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[2 * pass]);
    MPI_Irecv(&received[pass], 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[2 * pass + 1]);
  }
  MPI_Waitall(2 * passes, requests, MPI_STATUSES_IGNORE);
  free(requests);
  free(received);
  return MPI_Finalize();
}
