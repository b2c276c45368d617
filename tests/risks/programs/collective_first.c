/* collective_first CALL RANK COUNT: RANK enters a collective and then sends; the other rank receives before it enters.
   The root is rank 0. With "cyclic", each rank first broadcasts on a communicator that the other enters second. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int out[4096], in[4096];

static void collective(const char* call, int count) {
  const int counts[2] = {count, count}, places[2] = {0, count};
  if (strcmp(call, "bcast") == 0) MPI_Bcast(out, count, MPI_INT, 0, WORLD);
  if (strcmp(call, "reduce") == 0) MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, 0, WORLD);
  if (strcmp(call, "scan") == 0) MPI_Scan(out, in, count, MPI_INT, MPI_SUM, WORLD);
  if (strcmp(call, "alltoallv") == 0) MPI_Alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, WORLD);
}

int main(int argc, char** argv) {
  int rank, token = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  const int first = atoi(argv[2]);
  if (strcmp(argv[1], "cyclic") == 0) {
    MPI_Comm of_root[2] = {WORLD};
    MPI_Comm_dup(WORLD, &of_root[1]);
    MPI_Bcast(&token, 1, MPI_INT, rank, of_root[rank]);
    MPI_Bcast(&token, 1, MPI_INT, 1 - rank, of_root[1 - rank]);
    MPI_Comm_free(&of_root[1]);
  }
  if (rank != first) MPI_Recv(&token, 1, MPI_INT, first, 0, WORLD, MPI_STATUS_IGNORE);
  collective(argv[1], atoi(argv[3]));
  if (rank == first) MPI_Send(&token, 1, MPI_INT, 1 - rank, 0, WORLD);
  MPI_Finalize();
  return 0;
}
