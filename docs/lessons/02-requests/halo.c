// In each step, every rank passes its value to both neighbours on a ring, and takes in theirs.
// TODO: make it run for any number of steps, and keep the sends nonblocking.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size, steps = argc > 1 ? atoi(argv[1]) : 6;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int left = (rank + size - 1) % size, right = (rank + 1) % size;
  long value = rank + 1, from_left, from_right;

  for (int step = 1; step <= steps; step++) {
    MPI_Request sends[2];
    MPI_Isend(&value, 1, MPI_LONG, left, 0, MPI_COMM_WORLD, &sends[0]);
    MPI_Isend(&value, 1, MPI_LONG, right, 1, MPI_COMM_WORLD, &sends[1]);
    MPI_Recv(&from_right, 1, MPI_LONG, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&from_left, 1, MPI_LONG, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    value = (value + 2 * from_left + 3 * from_right + step) % 1000003;
  }

  printf("rank %d after %d steps: %ld\n", rank, steps, value);
  MPI_Finalize();
}
