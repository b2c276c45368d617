/* The argument picks what it does. Most of that is meant to end the run. */
#include "check.h"

enum { OPENS = 20000 };

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
  const int error = PMPI_Comm_dup(comm, copy);
  PMPI_Barrier(*copy);
  return error;
}

int main(int argc, char** argv) {
  static MPI_File files[OPENS];
  const char* what = argv[argc - 1];
  MPI_Request request;
  MPI_Comm comm;
  int level;
  if (strcmp(what, "MPI_T_init_thread") == 0) MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
  begin();
  if (strcmp(what, "MPI_Comm_spawn") == 0)
    MPI_Comm_spawn("a", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &comm, &level);
  for (int i = 0; i < 3000 && strcmp(what, "profiled") == 0; ++i) MPI_Comm_dup(WORLD, &comm);
  if (strcmp(what, "idups") == 0) {
    int made = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    do CHECK(MPI_Comm_idup(WORLD, &comm, &request) == MPI_SUCCESS);
    while (MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && ++made < 3000);
    CHECK(made == 2046);
  }
  for (int i = 0; i < OPENS && strcmp(what, "opens") == 0; ++i)
    CHECK(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, files + i) == MPI_SUCCESS);
  return end();
}
