/* uses_grids grid|mesh STEPS: never gives back what it asks the library for. */
#include <mpi.h>
#include <stdlib.h>

void Cblacs_gridinit(void);
void Cblacs_exit(void);
void mesh_refine(void);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0; step < atoi(argv[2]); ++step) {
    if (argv[1][0] == 'g') Cblacs_gridinit(); /* the grid */
    if (argv[1][0] == 'm') mesh_refine();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  Cblacs_exit();
  return MPI_Finalize();
}
