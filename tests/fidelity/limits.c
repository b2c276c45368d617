/* limits WHAT N: on 2 ranks, takes one resource up to N times and never gives it back. */
#include "progress.h"

#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(what, name) == 0)

static int me;
static char buffer[1 << 22];

static void take_one(const char* what, long i) {
  static MPI_Win dynamic;
  MPI_Comm comm;
  MPI_Win win;
  MPI_File file;
  MPI_Request request;
  MPI_Datatype type;
  void* base;
  int other = 1 - me, one = 1;
  if (IS("dup"))
    MPI_Comm_dup(WORLD, &comm);
  else if (IS("split"))
    MPI_Comm_split(WORLD, me, 0, &comm);
  else if (IS("graph"))
    MPI_Dist_graph_create_adjacent(WORLD, 1, &other, &one, 1, &other, &one, MPI_INFO_NULL, 0, &comm);
  else if (IS("dup-used")) {
    MPI_Comm_dup(WORLD, &comm);
    MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_MAX, comm);
  } else if (IS("pinned")) { /* the communicator is freed, but a receive on it stays open */
    MPI_Comm_dup(WORLD, &comm);
    MPI_Irecv(buffer, 1, MPI_BYTE, other, 0, comm, &request);
    MPI_Comm_free(&comm);
  } else if (IS("win-create"))
    MPI_Win_create(buffer, 64, 1, MPI_INFO_NULL, WORLD, &win);
  else if (IS("win-allocate"))
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &base, &win);
  else if (IS("win-shared"))
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, WORLD, &base, &win);
  else if (IS("win-dynamic")) { /* the fence proves that the window exists */
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
  } else if (IS("file"))
    check(MPI_File_open(WORLD, "opened", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  else if (IS("irecv")) {
    if (me == 0) MPI_Irecv(buffer, 1, MPI_BYTE, 1, 0, WORLD, &request);
  } else if (IS("isend")) { /* 8 bytes, received and answered, but never waited for */
    if (me == 0) MPI_Isend(buffer, 8, MPI_BYTE, 1, 0, WORLD, &request);
    MPI_Recv(buffer + 8, 8, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
    if (me == 1) MPI_Send(buffer, 8, MPI_BYTE, 0, 0, WORLD);
  } else if (IS("datatype")) {
    if (me == 0) MPI_Type_contiguous(3, MPI_INT, &type);
  } else if (IS("attach")) {
    if (i == 0) MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &dynamic);
    MPI_Win_attach(dynamic, buffer + 8192 * i, 64);
  } else
    give_up("there is no such probe");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  const char* what = argv[1];
  const long n = atol(argv[2]);
  volatile struct Progress* progress = progress_of(me);
  progress->step = 1;
  if (IS("tag-bound")) {
    int *bound, found;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found);
    progress->round = *bound;
  } else if (IS("send-first")) { /* both send N bytes, then receive */
    MPI_Barrier(WORLD);
    MPI_Send(buffer, n, MPI_BYTE, 1 - me, 0, WORLD);
    MPI_Recv(buffer, n, MPI_BYTE, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
    progress->round = n;
  } else if (IS("container")) { /* rank 0 makes a shared window of N bytes, and in a second step fills it */
    MPI_Win win;
    char* base;
    MPI_Win_allocate_shared(me == 0 ? n : 0, 1, MPI_INFO_NULL, WORLD, &base, &win);
    progress->step = 2;
    if (me == 0) memset(base, 1, n);
    MPI_Barrier(WORLD);
    progress->round = n;
  } else
    for (long i = 0; i < n; ++i) {
      take_one(what, i);
      if (me == 0) progress->round = i + 1;
    }
  MPI_Barrier(WORLD);
  exit(0); /* MPI_Finalize can take longer to tidy up so many handles than it took to make them */
}
