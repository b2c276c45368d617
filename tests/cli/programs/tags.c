/* Reads a number, and sends with a tag that far above MPI_TAG_UB. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int *bound, found, above = 0, value = 0;
  if (scanf("%d", &above) != 1) MPI_Abort(MPI_COMM_WORLD, 9);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
  printf("sending\n");
  MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, *bound + above, 0, MPI_ANY_TAG, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
