/* Runs the file "script". A line is one rank's part in a step: RANK STEP TIMES CALL SLOT ON A B C.
   SLOT numbers the handle that the call makes or works on, and goes up by one each time. ON is a communicator's slot.
 */
#include "progress.h"

#include <string.h>

#define IS(name) (strcmp(line->call, "MPI_" #name) == 0)

enum { kSlots = 1 << 19, kMostRanks = 8, kRegions = 1024, kRegionGap = 8192, kWindowBytes = 64 };

struct Line {
  char call[40];
  int slot, on, a, b, c;
};

static union {
  MPI_Comm comm;
  MPI_Win win;
  MPI_File file;
  MPI_Datatype type;
  MPI_Request request;
} slots[kSlots];
static char buffer[1 << 20], regions[kRegions * kRegionGap];

static MPI_Group group_of(MPI_Comm comm, int mask) {
  MPI_Group all, group;
  int ranks[kMostRanks], size = 0;
  for (int rank = 0; rank < kMostRanks; ++rank)
    if (mask >> rank & 1) ranks[size++] = rank;
  MPI_Comm_group(comm, &all);
  MPI_Group_incl(all, size, ranks, &group);
  MPI_Group_free(&all);
  return group;
}

static int communicator_call(const struct Line* line, MPI_Comm on, MPI_Comm* made) {
  if (IS(Comm_dup)) return MPI_Comm_dup(on, made), 1;
  if (IS(Comm_free)) return MPI_Comm_free(made), 1;
  if (IS(Comm_dup_with_info)) return MPI_Comm_dup_with_info(on, MPI_INFO_NULL, made), 1;
  if (IS(Comm_split)) return MPI_Comm_split(on, line->a < 0 ? MPI_UNDEFINED : line->a, line->b, made), 1;
  if (IS(Comm_split_type))
    return MPI_Comm_split_type(on, line->a < 0 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, line->b, MPI_INFO_NULL, made), 1;
  if (IS(Intercomm_create)) return MPI_Intercomm_create(on, 0, MPI_COMM_WORLD, line->a, line->b, made), 1;
  if (IS(Intercomm_merge)) return MPI_Intercomm_merge(on, line->a, made), 1;
  if (IS(Comm_idup)) {
    MPI_Request request;
    MPI_Comm_idup(on, made, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE), 1;
  }
  if (!IS(Comm_create) && !IS(Comm_create_group)) return 0;
  MPI_Group group = group_of(on, line->a);
  IS(Comm_create) ? MPI_Comm_create(on, group, made) : MPI_Comm_create_group(on, group, line->b, made);
  return MPI_Group_free(&group), 1;
}

/* Grids are A by B. Graphs are rings: of A nodes, or from rank A through this one, C, to rank B. */
static int topology_call(const struct Line* line, MPI_Comm on, MPI_Comm* made) {
  const int pair[] = {line->a, line->b}, periods[] = {0, 1}, one = 1;
  if (IS(Cart_create)) return MPI_Cart_create(on, 2, pair, periods, line->c, made), 1;
  if (IS(Cart_sub)) return MPI_Cart_sub(on, pair, made), 1;
  if (IS(Dist_graph_create_adjacent))
    return MPI_Dist_graph_create_adjacent(on, 1, &line->a, &one, 1, &line->b, &one, MPI_INFO_NULL, 0, made), 1;
  if (IS(Dist_graph_create))
    return MPI_Dist_graph_create(on, 1, &line->c, &one, &line->b, &one, MPI_INFO_NULL, 0, made), 1;
  if (!IS(Graph_create)) return 0;
  int index[kMostRanks], edges[kMostRanks];
  for (int node = 0; node < line->a; ++node) edges[node] = (index[node] = node + 1) % line->a;
  return MPI_Graph_create(on, line->a, index, edges, line->c, made), 1;
}

static int window_call(const struct Line* line, MPI_Comm on, MPI_Win* win) {
  void* base;
  char* region = regions + line->slot % kRegions * kRegionGap;
  if (IS(Win_create)) return MPI_Win_create(buffer, kWindowBytes, 1, MPI_INFO_NULL, on, win), 1;
  if (IS(Win_allocate)) return MPI_Win_allocate(kWindowBytes, 1, MPI_INFO_NULL, on, &base, win), 1;
  if (IS(Win_allocate_shared)) return MPI_Win_allocate_shared(kWindowBytes, 1, MPI_INFO_NULL, on, &base, win), 1;
  if (IS(Win_attach)) return MPI_Win_attach(slots[line->a].win, region, kWindowBytes), 1;
  if (IS(Win_detach)) return MPI_Win_detach(slots[line->a].win, region), 1;
  if (IS(Win_free)) return MPI_Win_free(win), 1;
  if (!IS(Win_create_dynamic)) return 0;
  MPI_Win_create_dynamic(MPI_INFO_NULL, on, win);
  /* Some libraries return a bad handle. Using it crashes, unless it has the remains of a freed window. */
  int *flavor, has_flavor;
  MPI_Win_fence(MPI_MODE_NOSUCCEED, *win);
  MPI_Win_get_attr(*win, MPI_WIN_CREATE_FLAVOR, &flavor, &has_flavor);
  if (*flavor != MPI_WIN_FLAVOR_DYNAMIC) give_up("the handle is not that of a dynamic window");
  return 1;
}

static int file_call(const struct Line* line, MPI_Comm on, MPI_File* file) {
  if (IS(File_close)) return check(MPI_File_close(file)), 1;
  if (IS(File_write_shared)) return check(MPI_File_write_shared(*file, buffer, 1, MPI_BYTE, MPI_STATUS_IGNORE)), 1;
  if (!IS(File_open)) return 0;
  char name[32];
  snprintf(name, sizeof name, "file-%d", line->slot);
  return check(MPI_File_open(on, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, file)), 1;
}

static int datatype_call(const struct Line* line, MPI_Datatype* type) {
  if (IS(Type_free)) return MPI_Type_free(type), 1;
  if (!IS(Type_contiguous)) return 0;
  MPI_Type_contiguous(1, line->a == 0 ? MPI_BYTE : slots[line->a].type, type);
  return MPI_Type_commit(type), 1;
}

/* A is the peer and B the tag. C is the number of bytes or, if negative, the slot of one element's datatype. */
static int message_call(const struct Line* line, MPI_Comm on, MPI_Request* request) {
  const int peer = line->a, tag = line->b, count = line->c < 0 ? 1 : line->c;
  const MPI_Datatype type = line->c < 0 ? slots[-line->c].type : MPI_BYTE;
  char* inbox = buffer + sizeof buffer / 2;
  if (IS(Irecv)) return MPI_Irecv(inbox, count, type, peer, tag, on, request), 1;
  if (IS(Isend)) return MPI_Isend(buffer, count, type, peer, tag, on, request), 1;
  if (IS(Issend)) return MPI_Issend(buffer, count, type, peer, tag, on, request), 1;
  if (IS(Recv_init)) return MPI_Recv_init(inbox, count, type, peer, tag, on, request), 1;
  if (IS(Send_init)) return MPI_Send_init(buffer, count, type, peer, tag, on, request), 1;
  if (IS(Recv)) return MPI_Recv(inbox, count, type, peer, tag, on, MPI_STATUS_IGNORE), 1;
  if (IS(Ibarrier)) return MPI_Ibarrier(on, request), 1;
  if (IS(Wait)) return MPI_Wait(request, MPI_STATUS_IGNORE), 1;
  if (IS(Request_free)) return MPI_Request_free(request), 1;
  if (!IS(Cancel)) return 0;
  MPI_Cancel(request);
  return MPI_Wait(request, MPI_STATUS_IGNORE), 1;
}

static int collective_call(const struct Line* line, MPI_Comm on) {
  int value = 0;
  if (IS(Barrier)) return MPI_Barrier(on), 1;
  if (IS(Allreduce)) return MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, on), 1;
  if (IS(Bcast)) return MPI_Bcast(&value, 1, MPI_INT, 0, on), 1;
  return 0;
}

static void perform(const struct Line* line) {
  const MPI_Comm on = slots[line->on].comm;
  void* slot = &slots[line->slot];
  if (!(communicator_call(line, on, slot) || message_call(line, on, slot) ||
        collective_call(line, slots[line->slot].comm) || topology_call(line, on, slot) || window_call(line, on, slot) ||
        file_call(line, on, slot) || datatype_call(line, slot)))
    give_up("the script names an unknown call");
}

int main(int argc, char** argv) {
  int me, rank, times;
  long step;
  struct Line line;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  slots[0].comm = MPI_COMM_WORLD;
  slots[1].comm = MPI_COMM_SELF;
  volatile struct Progress* progress = progress_of(me);
  FILE* script = fopen("script", "r");
  if (script == NULL) give_up("the file \"script\" cannot be read");
  while (fscanf(script, "%d %ld %d %39s %d %d %d %d %d", &rank, &step, &times, line.call, &line.slot, &line.on, &line.a,
                &line.b, &line.c) == 9) {
    if (rank != me) continue;
    /* A line of no step is the barrier between two steps. */
    if (step > 0) *progress = (struct Progress){step, 0};
    for (int round = 0; round < times; ++round, ++line.slot) {
      if (step > 0) progress->round = round;
      perform(&line);
    }
  }
  fclose(script);
  return MPI_Finalize();
}
