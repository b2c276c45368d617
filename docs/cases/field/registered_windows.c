/* registered_windows COUNT: keeps so many small windows open at once. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int count = atoi(argv[1]);
  MPI_Win* windows = malloc(count * sizeof *windows);
  long* counters = calloc(count, sizeof *counters);
  for (int i = 0; i < count; ++i)
    MPI_Win_create(&counters[i], sizeof *counters, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &windows[i]);
  for (int i = 0; i < count; ++i) MPI_Win_free(&windows[i]);
  free(counters);
  free(windows);
  return MPI_Finalize();
}
