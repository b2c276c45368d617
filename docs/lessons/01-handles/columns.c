// In each step, rank 0 sends one column of its matrix to rank 1.
// TODO: make it run for any number of steps.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, steps = argc > 1 ? atoi(argv[1]) : 12;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long matrix[4][4] = {0}, sum = 0;

  for (int step = 1; step <= steps; step++) {
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_LONG, &column); // 4 numbers that lie 4 apart
    MPI_Type_commit(&column);
    if (rank == 0) {
      for (int row = 0; row < 4; row++) matrix[row][0] = step * (row + 1);
      MPI_Ssend(matrix, 1, column, 1, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(matrix, 1, column, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      for (int row = 0; row < 4; row++) sum += matrix[row][0];
    }
  }

  if (rank == 1) printf("sum of %d columns: %ld\n", steps, sum);
  MPI_Finalize();
}
