/* random SEED STEPS: every rank draws the same steps, which leak and rely on buffering now and then. */
#include <mpi.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

static unsigned long long state;
static int me, ranks, alive;
static MPI_Comm comms[4096] = {0};
static char out[1 << 18], in[1 << 18];

static int draw(int bound) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((state >> 33) % (unsigned)bound);
}

static void shift(MPI_Comm comm, int largest) {
  int rank, size;
  MPI_Request requests[2];
  const int bytes = draw(largest), style = draw(12);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  const int to = (rank + 1) % size, from = (rank + size - 1) % size;
  if (style == 0 && size > 1) {
    MPI_Send(out, bytes, MPI_BYTE, to, 0, comm);
    MPI_Recv(in, bytes, MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
  } else if (style < 5) {
    MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, bytes, MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
  } else {
    MPI_Irecv(in, bytes, MPI_BYTE, from, 0, comm, &requests[0]);
    MPI_Isend(out, bytes, MPI_BYTE, to, 0, comm, &requests[1]);
    MPI_Waitall(style < 8 ? 1 : 2, requests, MPI_STATUSES_IGNORE);
  }
}

static void step(int largest) {
  const int action = draw(12), pick = draw(4096), colors = 1 + draw(3);
  const MPI_Comm comm = alive > 0 && pick % 3 != 0 ? comms[pick % alive] : WORLD;
  MPI_Win window;
  MPI_Datatype type;
  switch (action) {
    case 0: MPI_Comm_dup(comm, &comms[alive++]); break;
    case 1: MPI_Comm_split(comm, me % colors, -me, &comms[alive++]); break;
    case 2:
      if (alive > 0) MPI_Comm_free(&comms[--alive]);
      break;
    case 3:
      MPI_Win_create(in, 64, 1, MPI_INFO_NULL, comm, &window);
      if (pick % 2 == 0) MPI_Win_free(&window);
      break;
    case 4:
      MPI_Type_contiguous(2, MPI_INT, &type);
      if (pick % 2 == 0) MPI_Type_free(&type);
      break;
    case 5: MPI_Bcast(in, pick, MPI_BYTE, 0, comm); break;
    case 6: MPI_Allreduce(out, in, 4, MPI_INT, MPI_MAX, comm); break;
    default: shift(comm, largest);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &ranks);
  state = (unsigned long long)atoi(argv[1]);
  const int largest = 1 << (10 + draw(8));
  for (int steps = atoi(argv[2]); steps > 0; --steps) step(largest);
  return MPI_Finalize();
}
