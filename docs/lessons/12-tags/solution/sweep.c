// In each step, rank 0 sends two values, and rank 1 wants them in the other order. Tags tell them apart.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SOURCE = 1, FLUX = 2 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, steps = argc > 1 ? atoi(argv[1]) : 12;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long total = 0;

  for (int step = 1; step <= steps; step++) {
    int flux_tag = FLUX, source_tag = SOURCE; // Messages with one tag arrive in the order of their sends.
    long flux = step, source = 100 * step;
    if (rank == 0) {
      MPI_Request sends[2];
      MPI_Isend(&flux, 1, MPI_LONG, 1, flux_tag, MPI_COMM_WORLD, &sends[0]);
      MPI_Isend(&source, 1, MPI_LONG, 1, source_tag, MPI_COMM_WORLD, &sends[1]);
      MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    } else {
      flux = source = 0;
      MPI_Recv(&source, 1, MPI_LONG, 0, source_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Recv(&flux, 1, MPI_LONG, 0, flux_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      total = (3 * total + source - flux) % 1000003;
    }
  }

  if (rank == 1) printf("total after %d steps: %ld\n", steps, total);
  MPI_Finalize();
}
