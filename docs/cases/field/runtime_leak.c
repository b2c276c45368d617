/* runtime_leak PASSES: a language runtime makes three communicators in each pass, and frees one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { HELD_FROM_START = 8 }; /* The report does not say; 7 or 8 give its pass. */

int main(int argc, char** argv) {
  MPI_Comm held[HELD_FROM_START], nodes, task, scratch;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < HELD_FROM_START; ++i) MPI_Comm_dup(MPI_COMM_WORLD, &held[i]);
  for (int pass = 0; pass < atoi(argv[1]); ++pass) {
    if (rank == 0) printf("pass %d\n", pass);
    MPI_Comm_dup(MPI_COMM_WORLD, &nodes);
    MPI_Comm_dup(MPI_COMM_SELF, &task);
    MPI_Comm_dup(nodes, &scratch);
    MPI_Comm_free(&scratch);
  }
  return MPI_Finalize();
}
