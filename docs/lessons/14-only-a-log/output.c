#include "solver.h"

void checkpoint(const Mesh* mesh, long value) {
  int rank;
  MPI_Comm_rank(mesh->comm, &rank);
  MPI_File file;
  if (MPI_File_open(mesh->comm, "checkpoint.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file))
    MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_File_write_at(file, rank * sizeof value, &value, 1, MPI_LONG, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}
