// In each step the ranks form two new teams, and every team adds up its members' values.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// Like any good library routine, this talks on a copy of the communicator that it is given.
static long team_sum(MPI_Comm given, int colour, long value) {
  MPI_Comm copy, team;
  MPI_Comm_dup(given, &copy);
  MPI_Comm_split(copy, colour, 0, &team);
  long sum;
  MPI_Allreduce(&value, &sum, 1, MPI_LONG, MPI_SUM, team);
  MPI_Comm_free(&team);
  MPI_Comm_free(&copy);
  return sum;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, steps = argc > 1 ? atoi(argv[1]) : 12;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long value = rank + 1;

  for (int step = 1; step <= steps; step++) {
    int colour = step % 2 == 0 ? rank % 2 : rank / 2;
    value = (value + team_sum(MPI_COMM_WORLD, colour, value)) % 1000003;
  }

  printf("rank %d after %d steps: %ld\n", rank, steps, value);
  MPI_Finalize();
}
