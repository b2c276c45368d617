// In each step, rank 0 deals out one block to every rank. This program is correct.
// TODO: make it run for any number of steps all the same. You cannot upgrade the library.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 5000 }; // Numbers of 8 bytes.

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size, steps = argc > 1 ? atoi(argv[1]) : 6;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long *all = calloc(size * BLOCK, sizeof(long)), *mine = calloc(BLOCK, sizeof(long)), sum = 0;

  for (int step = 1; step <= steps; step++) {
    if (rank == 0)
      for (int i = 0; i < size * BLOCK; i++) all[i] = step + i;
    MPI_Scatter(all, BLOCK, MPI_LONG, mine, BLOCK, MPI_LONG, 0, MPI_COMM_WORLD);
    for (int i = 0; i < BLOCK; i++) sum += mine[i];
    MPI_Barrier(MPI_COMM_WORLD);
  }

  printf("rank %d after %d steps: %ld\n", rank, steps, sum);
  free(all);
  free(mine);
  MPI_Finalize();
}
