// Four ranks pair up anew in each round. They set up the pairs of all rounds first, and then use them.
// TODO: make the pairs of all rounds fit.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, rounds = argc > 1 ? atoi(argv[1]) : 6;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int pairs[3][2][2] = {{{0, 1}, {2, 3}}, {{0, 2}, {1, 3}}, {{0, 3}, {1, 2}}};
  MPI_Comm* my_pair = calloc(rounds, sizeof(MPI_Comm));

  MPI_Group world, group;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (int round = 0; round < rounds; round++)
    for (int p = 0; p < 2; p++) {
      MPI_Comm made;
      MPI_Group_incl(world, 2, pairs[round % 3][p], &group);
      MPI_Comm_create(MPI_COMM_WORLD, group, &made); // The two other ranks get MPI_COMM_NULL.
      MPI_Group_free(&group);
      if (made != MPI_COMM_NULL) my_pair[round] = made;
    }
  MPI_Group_free(&world);

  long value = rank + 1, sum;
  for (int round = 0; round < rounds; round++) {
    MPI_Allreduce(&value, &sum, 1, MPI_LONG, MPI_SUM, my_pair[round]);
    value = (value + sum) % 1000003;
  }
  for (int round = 0; round < rounds; round++) MPI_Comm_free(&my_pair[round]);
  printf("rank %d after %d rounds: %ld\n", rank, rounds, value);
  MPI_Finalize();
}
