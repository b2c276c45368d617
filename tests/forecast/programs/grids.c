/* A library that, like the BLACS, makes several communicators for a grid and frees what is left when it shuts down. */
#include <mpi.h>

static MPI_Comm made[20000];
static int count;

static void add_grid(void) {
  MPI_Comm_dup(MPI_COMM_WORLD, &made[count++]);
  MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made[count++]);
}

void Cblacs_gridinit(void) { add_grid(); }
void mesh_refine(void) { add_grid(); }

void Cblacs_exit(void) {
  while (count > 0) MPI_Comm_free(&made[--count]);
}
