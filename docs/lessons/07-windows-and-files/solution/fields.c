// Each rank exposes some fields, reads those of the other rank, and saves what it has read.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

typedef long Field[2];

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, fields = argc > 1 ? atoi(argv[1]) : 8;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Field *mine = calloc(fields, sizeof(Field)), *theirs = calloc(fields, sizeof(Field));
  long sum = 0;
  for (int f = 0; f < fields; f++) mine[f][0] = (rank + 1) * (f + 1);

  MPI_Win window;
  MPI_Win_create(mine, fields * sizeof(Field), sizeof(Field), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  for (int f = 0; f < fields; f++) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, window);
    MPI_Get(theirs[f], 2, MPI_LONG, 1 - rank, /* displacement */ f, 2, MPI_LONG, window);
    MPI_Win_unlock(1 - rank, window);
    sum += theirs[f][0];
  }

  MPI_File file;
  if (MPI_File_open(MPI_COMM_WORLD, "fields.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file))
    MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_File_write_at(file, rank * fields * sizeof(Field), theirs, 2 * fields, MPI_LONG, MPI_STATUS_IGNORE);
  MPI_File_close(&file);

  MPI_Win_free(&window);
  printf("rank %d read a sum of %ld\n", rank, sum);
  MPI_Finalize();
}
