/* reopen TIMES: opens and closes one file, and says how often that worked. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File file;
  int rank, opened = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  while (opened < atoi(argv[1]) &&
         MPI_File_open(MPI_COMM_WORLD, "reopened", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS) {
    ++opened;
    MPI_File_close(&file);
  }
  if (rank == 0) printf("%d opens succeed\n", opened);
  return MPI_Finalize();
}
