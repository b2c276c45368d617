/* Broadcasts 1 GiB of ints, and then 2 GiB. Both counts fit an int. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int count = 1 << 28; count <= 1 << 29; count *= 2) {
    int* values = malloc(count * sizeof *values);
    MPI_Bcast(values, count, MPI_INT, 0, MPI_COMM_WORLD);
    free(values);
  }
  return MPI_Finalize();
}
