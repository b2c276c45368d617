// A solver that rebuilds its mesh every other step, and saves a checkpoint now and then.
// TODO: job.log says that it died. Find out why, and repair it.
#include "solver.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, steps = argc > 1 ? atoi(argv[1]) : 40;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long value = rank + 1, total = 0;
  Mesh mesh;
  Halo halo;
  mesh_build(&mesh, 0);
  halo_connect(&halo, &mesh);

  for (int step = 1; step <= steps; step++) {
    value = halo_relax(&halo, value);
    if (step % 2 == 0) {
      halo_disconnect(&halo);
      mesh_destroy(&mesh);
      mesh_build(&mesh, step / 2);
      halo_connect(&halo, &mesh);
    }
    if (step % 10 == 0) {
      checkpoint(&mesh, value);
      total += residual(&mesh, value);
    }
    if (rank == 0 && step % 1000 == 0) printf("step %d, residuals %ld\n", step, total);
  }

  halo_disconnect(&halo);
  mesh_destroy(&mesh);
  if (rank == 0) printf("done after %d steps, residuals %ld\n", steps, total);
  MPI_Finalize();
}
