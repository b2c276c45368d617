/* Keeps one matrix, large enough for every problem, so that nothing depends on free.
   Usage: repaired PERCENT...   (each a problem's share of 64 GiB) */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static size_t order(const char* percent, int ranks) {
  return sqrt(atof(percent) / 100 * 64 * (1 << 30) / ranks / sizeof(double));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  size_t largest = 0;
  for (int problem = 1; problem < argc; ++problem)
    if (order(argv[problem], ranks) > largest) largest = order(argv[problem], ranks);
  double* matrix = malloc(largest * largest * sizeof(double)); /* the repair */

  for (int problem = 1; problem < argc; ++problem) {
    const size_t n = order(argv[problem], ranks);
    for (size_t i = 0; i < n; i += 64) matrix[i * n + i] = 1;
    MPI_Bcast(matrix, 64, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("problem %d is finished\n", problem);
  }
  free(matrix);
  MPI_Finalize();
  return 0;
}
