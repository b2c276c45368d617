/* computed_tag GROUPS: a sweep gives each energy group a range of 2^14 tags. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Request request;
  double outgoing = 0, incoming;
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int group = 0; group < atoi(argv[1]); ++group) {
    const int tag = group * (1 << 14) + 1;
    MPI_Isend(&outgoing, 1, MPI_DOUBLE, (rank + 1) % ranks, tag, MPI_COMM_WORLD, &request);
    MPI_Recv(&incoming, 1, MPI_DOUBLE, (rank + ranks - 1) % ranks, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
