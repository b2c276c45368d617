/* container BYTES: rank 0 allocates one shared window and fills it. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  MPI_Win window;
  char* table;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const MPI_Aint bytes = rank == 0 ? atol(argv[1]) : 0;
  MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &table, &window);
  if (rank == 0) memset(table, 1, bytes); /* faults here */
  MPI_Win_free(&window);
  return MPI_Finalize();
}
