/* A halo exchange that never waits for its sends. Usage: halo [STEPS] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { FACE = 16 };
static double faces[6][FACE], halos[6][FACE];

static void exchange(MPI_Comm grid) {
  for (int axis = 0; axis < 3; ++axis) {
    const int down = 2 * axis, up = 2 * axis + 1;
    int below, above;
    MPI_Request sends[2];
    MPI_Cart_shift(grid, axis, 1, &below, &above);
    MPI_Isend(faces[down], FACE, MPI_DOUBLE, below, down, grid, &sends[0]);
    MPI_Isend(faces[up], FACE, MPI_DOUBLE, above, up, grid, &sends[1]); /* fails here */
    MPI_Recv(halos[up], FACE, MPI_DOUBLE, above, down, grid, MPI_STATUS_IGNORE);
    MPI_Recv(halos[down], FACE, MPI_DOUBLE, below, up, grid, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = argc > 1 ? atoi(argv[1]) : 100000;
  int rank, ranks, sizes[3] = {0, 0, 0}, periodic[3] = {1, 1, 1};
  MPI_Comm grid;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 3, sizes);
  MPI_Cart_create(MPI_COMM_WORLD, 3, sizes, periodic, 0, &grid);
  MPI_Comm_rank(grid, &rank);

  for (int step = 0; step < steps; ++step) exchange(grid);

  if (rank == 0) printf("%d steps are done\n", steps);
  MPI_Comm_free(&grid);
  MPI_Finalize();
  return 0;
}
