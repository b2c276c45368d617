// Two ranks swap ever longer messages, from `shortest` numbers to `longest`.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, shortest = argc > 1 ? atoi(argv[1]) : 1, longest = argc > 2 ? atoi(argv[2]) : 12;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int other = 1 - rank;
  long *mine = malloc(longest * sizeof(long)), *theirs = malloc(longest * sizeof(long)); // 8 bytes each
  long sum = 0;

  for (int length = shortest; length <= longest; length++) {
    for (int i = 0; i < length; i++) mine[i] = (rank + 1) * length + i;
    MPI_Sendrecv(mine, length, MPI_LONG, other, 0, theirs, length, MPI_LONG, other, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < length; i++) sum += theirs[i];
  }

  printf("rank %d received a sum of %ld\n", rank, sum);
  free(mine);
  free(theirs);
  MPI_Finalize();
}
