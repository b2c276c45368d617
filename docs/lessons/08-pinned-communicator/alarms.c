// In every third step, the two ranks send each other an alarm. Each step has its own communicator.
// TODO: make it run for any number of steps, still with a communicator for each.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, steps = argc > 1 ? atoi(argv[1]) : 15;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long alarm, sum = 0;

  for (int step = 1; step <= steps; step++) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Request listening;
    MPI_Irecv(&alarm, 1, MPI_LONG, 1 - rank, 0, comm, &listening);
    if (step % 3 == 0) {
      long mine = (rank + 1) * step;
      MPI_Send(&mine, 1, MPI_LONG, 1 - rank, 0, comm);
      MPI_Wait(&listening, MPI_STATUS_IGNORE);
      sum += alarm;
    }
    MPI_Comm_free(&comm);
  }

  printf("rank %d heard alarms that add up to %ld\n", rank, sum);
  MPI_Finalize();
}
