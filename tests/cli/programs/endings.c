/* Ends in the way that its first argument names. Most of them are wrong on purpose. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* how = "";
static int is(const char* word) { return strcmp(how, word) == 0; }

int main(int argc, char** argv) {
  if (argc > 1) how = argv[1];
  if (is("no-init")) return 0;
  MPI_Init(&argc, &argv);
  int rank, value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  if (is("abort") && rank == 1) MPI_Abort(MPI_COMM_WORLD, 42); /* aborts here */
  if (is("exit") && rank == 1) exit(7);
  if (is("crash") && rank == 1) *(volatile int*)(size_t)value = 1;
  if (is("killed") && rank == 1) raise(SIGKILL);
  if (is("deadlock") && rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* 0 waits */
  if (is("deadlock") && rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* 1 waits */
  if (is("unsupported")) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port); /* cannot be simulated */
  }
  if (is("handled")) MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (is("limit") || is("handled") || is("leak")) {
    MPI_Comm copy;
    int made = 0;
    while (made < (is("leak") ? 200 : 2100) && MPI_Comm_dup(MPI_COMM_WORLD, &copy) == MPI_SUCCESS) ++made; /* leaks */
    if (rank == 0) printf("made %d\n", made);
  }
  if (is("endless") || is("spin")) {
    printf("running\n");
    fflush(stdout);
    for (const int talks = is("endless");;)
      if (talks) MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return is("status") ? 7 : 0;
}
