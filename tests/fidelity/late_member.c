/* Who waits for a late member in a collective call. Each line of the file "script" is one case:
     CALL BYTES ROOT EMPTY EARLIER EARLIER_CALL REPEATS LATE
   BYTES is for each peer, and in a v-collective rank EMPTY has no data. The communicator is new, but for EARLIER calls
   of EARLIER_CALL. The others then make the call REPEATS times before rank LATE begins.
   Prints the number of each line, and a bit for each rank that waited. The argument is the late rank's pause between
   two looks at the others, in microseconds. */
#include "progress.h"

#include <string.h>

enum { kMostRanks = 16, kQuietLooks = 10, kEntering = 0, kLeft = 1 };

struct Case {
  char call[32], earlier_call[32];
  int bytes, root, empty, earlier, repeats, late;
};

static int rank, ranks, pause_microseconds;
static MPI_Comm reports;

#define EITHER(name, blocking, nonblocking, ...)                                                                       \
  if (strcmp(call, name) == 0) blocking(__VA_ARGS__, on);                                                              \
  if (strcmp(call, "i" name) == 0) nonblocking(__VA_ARGS__, on, &request)

static void call_once(const char* call, const struct Case* it, const int* out, int* in, MPI_Comm on) {
  const int count = it->bytes / (int)sizeof(int), own = rank == it->empty ? 0 : count, root = it->root;
  int counts[kMostRanks], mutual[kMostRanks], starts[kMostRanks], offsets[kMostRanks];
  MPI_Datatype types[kMostRanks];
  MPI_Request request = MPI_REQUEST_NULL;
  for (int peer = 0; peer < ranks; ++peer) {
    counts[peer] = peer == it->empty ? 0 : count;
    mutual[peer] = peer == it->empty ? 0 : own;
    starts[peer] = peer * count;
    offsets[peer] = peer * it->bytes;
    types[peer] = MPI_INT;
  }
  if (strcmp(call, "barrier") == 0) MPI_Barrier(on);
  if (strcmp(call, "ibarrier") == 0) MPI_Ibarrier(on, &request);
  EITHER("bcast", MPI_Bcast, MPI_Ibcast, in, count, MPI_INT, root);
  EITHER("scatter", MPI_Scatter, MPI_Iscatter, out, count, MPI_INT, in, count, MPI_INT, root);
  EITHER("scatterv", MPI_Scatterv, MPI_Iscatterv, out, counts, starts, MPI_INT, in, own, MPI_INT, root);
  EITHER("gather", MPI_Gather, MPI_Igather, out, count, MPI_INT, in, count, MPI_INT, root);
  EITHER("gatherv", MPI_Gatherv, MPI_Igatherv, out, own, MPI_INT, in, counts, starts, MPI_INT, root);
  EITHER("reduce", MPI_Reduce, MPI_Ireduce, out, in, count, MPI_INT, MPI_SUM, root);
  EITHER("allreduce", MPI_Allreduce, MPI_Iallreduce, out, in, count, MPI_INT, MPI_SUM);
  EITHER("allgather", MPI_Allgather, MPI_Iallgather, out, count, MPI_INT, in, count, MPI_INT);
  EITHER("allgatherv", MPI_Allgatherv, MPI_Iallgatherv, out, own, MPI_INT, in, counts, starts, MPI_INT);
  EITHER("alltoall", MPI_Alltoall, MPI_Ialltoall, out, count, MPI_INT, in, count, MPI_INT);
  EITHER("alltoallv", MPI_Alltoallv, MPI_Ialltoallv, out, mutual, starts, MPI_INT, in, mutual, starts, MPI_INT);
  EITHER("alltoallw", MPI_Alltoallw, MPI_Ialltoallw, out, mutual, offsets, types, in, mutual, offsets, types);
  EITHER("reduce_scatter", MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM);
  EITHER("reduce_scatter_block", MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, count, MPI_INT, MPI_SUM);
  EITHER("scan", MPI_Scan, MPI_Iscan, out, in, count, MPI_INT, MPI_SUM);
  EITHER("exscan", MPI_Exscan, MPI_Iexscan, out, in, count, MPI_INT, MPI_SUM);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Counts looks rather than time, so that a busy machine lengthens the wait. Looking also lets the library make
   progress for the others. */
static int still_waiting(void) {
  int waiting = ((1 << ranks) - 1) ^ (1 << rank);
  for (int other = 1; other < ranks; ++other)
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, kEntering, reports, MPI_STATUS_IGNORE);
  for (int looks = 0; waiting != 0 && looks < kQuietLooks;) {
    int found = 0;
    MPI_Status status;
    for (int polls = 0; polls < 4 && !found; ++polls) MPI_Iprobe(MPI_ANY_SOURCE, kLeft, reports, &found, &status);
    if (found) {
      MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, kLeft, reports, MPI_STATUS_IGNORE);
      waiting ^= 1 << status.MPI_SOURCE;
      looks = 0;
    } else {
      usleep(pause_microseconds);
      ++looks;
    }
  }
  return waiting;
}

static void measure(const struct Case* it, int line, const int* out, int* in) {
  MPI_Comm on;
  int waiting = 0;
  MPI_Comm_dup(MPI_COMM_WORLD, &on);
  for (int call = 0; call < it->earlier; ++call) call_once(it->earlier_call, it, out, in, on);
  if (it->earlier > 0) MPI_Barrier(reports);
  if (rank == it->late)
    waiting = still_waiting();
  else
    MPI_Send(NULL, 0, MPI_INT, it->late, kEntering, reports);
  for (int call = 0; call < it->repeats; ++call) call_once(it->call, it, out, in, on);
  if (rank == it->late) {
    for (int other = 0; other < ranks; ++other)
      if (waiting >> other & 1) MPI_Recv(NULL, 0, MPI_INT, other, kLeft, reports, MPI_STATUS_IGNORE);
    printf("case %d %d\n", line, waiting);
    fflush(stdout);
  } else {
    MPI_Send(NULL, 0, MPI_INT, it->late, kLeft, reports);
  }
  MPI_Comm_free(&on);
}

int main(int argc, char** argv) {
  struct Case it;
  int room = -1, *out = NULL, *in = NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_dup(MPI_COMM_WORLD, &reports);
  FILE* script = fopen("script", "r");
  if (argc != 2 || script == NULL || ranks > kMostRanks) give_up("no pause, no script, or too many ranks");
  pause_microseconds = atoi(argv[1]);
  volatile struct Progress* progress = progress_of(rank);
  for (int line = 0; fscanf(script, "%31s %d %d %d %d %31s %d %d", it.call, &it.bytes, &it.root, &it.empty, &it.earlier,
                            it.earlier_call, &it.repeats, &it.late) == 8;
       ++line) {
    if (it.bytes > room) {
      room = it.bytes;
      free(out);
      free(in);
      out = calloc(ranks, room + sizeof(int));
      in = calloc(ranks, room + sizeof(int));
    }
    progress->step = line + 1;
    measure(&it, line, out, in);
  }
  fclose(script);
  free(out);
  free(in);
  MPI_Comm_free(&reports);
  return MPI_Finalize();
}
