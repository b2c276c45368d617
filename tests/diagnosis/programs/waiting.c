/* waiting HABIT BYTES: two or more ranks that wait for each other, some wrongly on purpose. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)

static char out[1 << 20], in[1 << 20];

int main(int argc, char** argv) {
  int me, ranks, done = 0;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &ranks);
  const int bytes = atoi(argv[2]), next = (me + 1) % ranks;
  const int from = IS("wildcard") ? MPI_ANY_SOURCE : (me + ranks - 1) % ranks;

  if (IS("ring") || IS("wildcard") || IS("wrong-tag") || IS("growing"))
    MPI_Send(out, bytes, MPI_BYTE, next, 0, WORLD); /* sends first */
  if (IS("synchronous")) MPI_Ssend(out, bytes, MPI_BYTE, next, 0, WORLD);
  if (IS("spinning") || IS("glancing")) {
    MPI_Isend(out, bytes, MPI_BYTE, next, 0, WORLD, &request);
    do MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    while (IS("spinning") && !done);
  }
  if (IS("broadcast") && me == 0) {
    MPI_Bcast(out, bytes, MPI_BYTE, 0, WORLD); /* the root goes first */
    MPI_Send(out, 1, MPI_BYTE, 1, 0, WORLD);
  } else {
    MPI_Recv(in, sizeof in, MPI_BYTE, from, IS("wrong-tag"), WORLD, MPI_STATUS_IGNORE);
    if (IS("broadcast")) MPI_Bcast(out, bytes, MPI_BYTE, 0, WORLD);
  }
  if (IS("glancing")) MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (IS("growing")) {
    MPI_Send(out, 2 * bytes, MPI_BYTE, next, 0, WORLD);
    MPI_Recv(in, sizeof in, MPI_BYTE, from, 0, WORLD, MPI_STATUS_IGNORE);
  }
  puts("got through");
  return MPI_Finalize();
}
