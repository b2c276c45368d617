// In each step, rank 0 fills a table in memory that it shares with rank 1, and rank 1 reads it.
// TODO: make it run for any number of steps.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, unit, pages = argc > 1 ? atoi(argv[1]) : 3, steps = argc > 2 ? atoi(argv[2]) : 5;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Aint bytes = pages * 4096L;
  long *table, length = bytes / sizeof(long), sum = 0;

  for (int step = 1; step <= steps; step++) {
    MPI_Win window;
    MPI_Win_allocate_shared(rank == 0 ? bytes : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &table, &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &table); // Now both point to rank 0's part.
    MPI_Win_fence(0, window);
    if (rank == 0)
      for (long i = 0; i < length; i++) table[i] = step + i % 7;
    MPI_Win_fence(0, window);
    if (rank == 1)
      for (long i = 0; i < length; i++) sum += table[i];
  }

  if (rank == 1) printf("sum of %d tables: %ld\n", steps, sum);
  MPI_Finalize();
}
