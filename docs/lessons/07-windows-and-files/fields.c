// Each rank exposes some fields, reads those of the other rank, and saves what it has read.
// TODO: make it run for any number of fields. Keep the one-sided reads and the file.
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

  MPI_Win* windows = calloc(fields, sizeof(MPI_Win));
  for (int f = 0; f < fields; f++)
    MPI_Win_create(mine[f], sizeof(Field), sizeof(Field), MPI_INFO_NULL, MPI_COMM_WORLD, &windows[f]);
  for (int f = 0; f < fields; f++) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, windows[f]);
    MPI_Get(theirs[f], 2, MPI_LONG, 1 - rank, /* displacement */ 0, 2, MPI_LONG, windows[f]);
    MPI_Win_unlock(1 - rank, windows[f]);
    sum += theirs[f][0];
  }

  MPI_File file;
  if (MPI_File_open(MPI_COMM_WORLD, "fields.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file))
    MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_File_write_at(file, rank * fields * sizeof(Field), theirs, 2 * fields, MPI_LONG, MPI_STATUS_IGNORE);
  MPI_File_close(&file);

  for (int f = 0; f < fields; f++) MPI_Win_free(&windows[f]);
  printf("rank %d read a sum of %ld\n", rank, sum);
  MPI_Finalize();
}
