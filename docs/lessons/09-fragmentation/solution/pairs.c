// Four ranks pair up anew in each round. They set up the pairs of all rounds first, and then use them.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, rounds = argc > 1 ? atoi(argv[1]) : 6;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int pairs[3][2][2] = {{{0, 1}, {2, 3}}, {{0, 2}, {1, 3}}, {{0, 3}, {1, 2}}};
  MPI_Comm* my_pair = calloc(rounds, sizeof(MPI_Comm));

  for (int round = 0; round < rounds; round++) {
    const int* first = pairs[round % 3][0];
    int colour = rank == first[0] || rank == first[1] ? 0 : 1;
    MPI_Comm_split(MPI_COMM_WORLD, colour, rank, &my_pair[round]); // One id serves both pairs.
  }

  long value = rank + 1, sum;
  for (int round = 0; round < rounds; round++) {
    MPI_Allreduce(&value, &sum, 1, MPI_LONG, MPI_SUM, my_pair[round]);
    value = (value + sum) % 1000003;
  }
  for (int round = 0; round < rounds; round++) MPI_Comm_free(&my_pair[round]);
  printf("rank %d after %d rounds: %ld\n", rank, rounds, value);
  MPI_Finalize();
}
