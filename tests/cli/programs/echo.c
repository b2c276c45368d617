/* Rank 0 prints its arguments, its input, and the host of each rank. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks, length;
  char host[MPI_MAX_PROCESSOR_NAME] = "";
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Get_processor_name(host, &length);
  char* hosts = calloc(ranks, sizeof host);
  MPI_Gather(host, sizeof host, MPI_CHAR, hosts, sizeof host, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    for (int i = 1; i < argc; ++i) printf("[%s]", argv[i]);
    for (int c; (c = getchar()) != EOF;) putchar(c);
    for (int i = 0; i < ranks; ++i) printf(" %s", hosts + i * sizeof host);
  }
  free(hosts);
  MPI_Finalize();
  return 0;
}
