// Rank 1 takes samples, and rank 0 adds them up.
// TODO: make it safe however late rank 0 is.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLE = 128 }; // Numbers of 8 bytes: a sample is 1 KiB.

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, samples = argc > 1 ? atoi(argv[1]) : 40;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long sample[SAMPLE] = {0}, sum = 0;

  for (int number = 1; number <= samples; number++) {
    if (rank == 1) {
      sample[0] = sample[SAMPLE - 1] = number;
      MPI_Send(sample, SAMPLE, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(sample, SAMPLE, MPI_LONG, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      sum += sample[0] * sample[SAMPLE - 1];
    }
  }

  if (rank == 0) printf("%d samples, sum %ld\n", samples, sum);
  MPI_Finalize();
}
