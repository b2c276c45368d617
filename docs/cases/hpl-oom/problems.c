/* Uses memory as HPL does: one matrix for each problem, freed before the next. It is correct.
   Usage: problems PERCENT...   (each a problem's share of 64 GiB) */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  for (int problem = 1; problem < argc; ++problem) {
    const size_t n = sqrt(atof(argv[problem]) / 100 * 64 * (1 << 30) / ranks / sizeof(double));
    double* matrix = malloc(n * n * sizeof(double)); /* fails here */
    for (size_t i = 0; i < n; i += 64) matrix[i * n + i] = 1;
    MPI_Bcast(matrix, 64, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    free(matrix);
    if (rank == 0) printf("problem %d is finished\n", problem);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
