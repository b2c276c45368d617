/* random SEED: a program of random steps. All ranks draw the same numbers, so it is a valid one, but it leaks, floods
 * and relies on buffering. */
#include <mpi.h>
#include <stdlib.h>

enum { kMostBytes = 1 << 18 };

static unsigned state;
static int rank, size;
static char *out, *in;

static int draw(int bound) {
  state = state * 1664525U + 1013904223U;
  return (int)((state >> 8) % (unsigned)bound);
}

static void shift(MPI_Comm comm, int bytes) {
  MPI_Request requests[2];
  MPI_Irecv(in, bytes, MPI_CHAR, draw(2) ? MPI_ANY_SOURCE : (rank + size - 1) % size, 1, comm, &requests[0]);
  MPI_Isend(out, bytes, MPI_CHAR, (rank + 1) % size, 1, comm, &requests[1]);
  if (draw(2)) {
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    return;
  }
  for (int done = 0; !done;) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
}

static void funnel(MPI_Comm comm, int bytes) {
  const int messages = 1 + draw(20);
  for (int i = 0; i < messages * (rank == 0 ? size - 1 : 1); ++i)
    if (rank == 0)
      MPI_Recv(in, bytes, MPI_CHAR, MPI_ANY_SOURCE, 2, comm, MPI_STATUS_IGNORE);
    else
      MPI_Send(out, bytes, MPI_CHAR, 0, 2, comm);
  MPI_Barrier(comm);
}

static void make(MPI_Comm comm) {
  MPI_Comm made;
  MPI_Datatype type;
  MPI_Comm_split(comm, rank % (1 + draw(2)), 0, &made);
  MPI_Type_contiguous(1 + draw(4), MPI_INT, &type);
  if (draw(2)) MPI_Comm_free(&made);
  if (draw(2)) MPI_Type_free(&type);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  state = (unsigned)atoi(argv[1]) * 2654435761U;
  out = calloc(kMostBytes, 1);
  in = malloc(kMostBytes);
  MPI_Comm comm = MPI_COMM_WORLD;
  for (int steps = 20 + draw(100); steps > 0; --steps) {
    const int bytes = kMostBytes >> draw(16);
    const int step = draw(100);
    if (step < 30) {
      shift(comm, bytes);
    } else if (step < 45) {
      funnel(comm, bytes);
    } else if (step < 70) {
      make(comm);
    } else if (step < 80) {
      MPI_Comm_dup(comm, &comm);
    } else if (step < 98) {
      MPI_Bcast(out, bytes, MPI_CHAR, draw(size), comm);
    } else {
      MPI_Send(out, bytes, MPI_CHAR, (rank + 1) % size, 3, comm);
      MPI_Recv(in, bytes, MPI_CHAR, (rank + size - 1) % size, 3, comm, MPI_STATUS_IGNORE);
    }
  }
  MPI_Finalize();
  return 0;
}
