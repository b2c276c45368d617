/* datatypes STEPS: describes the same face of a grid anew in every step, and never frees it. */
#include <mpi.h>
#include <stdlib.h>

enum { SIDE = 4 };

int main(int argc, char** argv) {
  double grid[SIDE][SIDE] = {{0}};
  MPI_Datatype face;
  MPI_Init(&argc, &argv);
  for (int step = 0; step < atoi(argv[1]); ++step) {
    MPI_Type_vector(SIDE, 1, SIDE, MPI_DOUBLE, &face);
    MPI_Type_commit(&face);
    MPI_Bcast(grid, 1, face, 0, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
