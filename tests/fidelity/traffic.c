/* Runs the file "script", which traffic_programs.py writes. A line is `RANKS CALL KEY=VALUE...`, for example
   `02 Isend to=1 bytes=8 times=100`: ranks 0 and 2 each start 100 sends. `loop times=N` repeats up to its `end`. */
#include "progress.h"

#include <string.h>

enum { kMaxRanks = 4, kMaxLines = 1024, kArenaBytes = 64 << 20, kMaxPersistent = 16 };
enum { kAny = -1, kLastSource = -2, kNobody = -3 }; /* Peers and tags. */
enum { kAsleep = -1, kFinished = -2 };              /* Rounds that tell the watcher why a rank is quiet. */
enum { kWorld, kCopy, kRing };

struct Line {
  void (*run)(const struct Line*);
  int number, times, to, from, tag, bytes, strided, root, comm, nonblocking, at, group, flag, ms;
  MPI_Datatype type; /* One side of a transfer is `count` of these. */
  int count;
};

static struct Line lines[kMaxLines];
static int line_count, rank, ranks, last_source;
static volatile struct Progress* progress;
static MPI_Comm comms[3];
static char *out, *arena;
static MPI_Request *requests, persistent[kMaxPersistent];
static int request_count, request_room, persistent_count;
static MPI_Win window;
static void* window_memory;
static int window_is_dynamic;
static MPI_Aint window_starts[kMaxRanks];
static MPI_File file;

/* Pending operations must not share a receive buffer. The arena is reused whenever none is pending. */
static size_t arena_used;
static int epoch_has_results;

static void* room(size_t bytes) {
  bytes = (bytes + 7) / 8 * 8;
  const int pending = request_count > 0 || persistent_count > 0 || epoch_has_results;
  if (!pending || arena_used + bytes > kArenaBytes) arena_used = 0;
  arena_used += bytes;
  return arena + arena_used - bytes;
}

static MPI_Request* next_request(void) {
  if (request_count == request_room) {
    request_room = 2 * request_room + 64;
    requests = realloc(requests, request_room * sizeof *requests);
  }
  return requests + request_count++;
}

static int peer(int number) {
  switch (number) {
    case kAny: return MPI_ANY_SOURCE;
    case kLastSource: return last_source;
    case kNobody: return MPI_PROC_NULL;
    default: return number;
  }
}

#define CALL(name) static void name(const struct Line* line)
#define COMM comms[line->comm]
#define IGNORE MPI_STATUS_IGNORE
#define TAG (line->tag == kAny ? MPI_ANY_TAG : line->tag)
#define INBOX room((size_t)line->bytes*(line->strided + 1))
#define OUTGOING out, line->count, line->type, peer(line->to), line->tag, COMM
#define INCOMING line->count, line->type, peer(line->from), TAG, COMM

/* Point to point */

CALL(Send) { MPI_Send(OUTGOING); }
CALL(Ssend) { MPI_Ssend(OUTGOING); }
CALL(Bsend) { MPI_Bsend(OUTGOING); }
CALL(Rsend) { MPI_Rsend(OUTGOING); }
CALL(Isend) { MPI_Isend(OUTGOING, next_request()); }
CALL(Issend) { MPI_Issend(OUTGOING, next_request()); }
CALL(Ibsend) { MPI_Ibsend(OUTGOING, next_request()); }
CALL(Irsend) { MPI_Irsend(OUTGOING, next_request()); }
CALL(Sendrecv) { MPI_Sendrecv(out, line->count, line->type, peer(line->to), line->tag, INBOX, INCOMING, IGNORE); }

CALL(Sendrecv_replace) {
  MPI_Sendrecv_replace(INBOX, line->count, line->type, peer(line->to), line->tag, peer(line->from), TAG, COMM, IGNORE);
}

CALL(Recv) {
  MPI_Status status;
  MPI_Recv(INBOX, INCOMING, &status);
  last_source = status.MPI_SOURCE;
}

CALL(Irecv) {
  void* inbox = INBOX;
  MPI_Irecv(inbox, INCOMING, next_request());
}

CALL(Probe) {
  MPI_Status status;
  MPI_Probe(peer(line->from), TAG, COMM, &status);
  last_source = status.MPI_SOURCE;
}

CALL(Iprobe) {
  MPI_Status status;
  for (int found = 0; !found;) MPI_Iprobe(peer(line->from), TAG, COMM, &found, &status);
  last_source = status.MPI_SOURCE;
}

CALL(Mrecv) {
  MPI_Message message;
  MPI_Status status;
  MPI_Mprobe(peer(line->from), TAG, COMM, &message, &status);
  MPI_Mrecv(INBOX, line->count, line->type, &message, IGNORE);
  last_source = status.MPI_SOURCE;
}

CALL(Waitall) {
  MPI_Waitall(request_count, requests, MPI_STATUSES_IGNORE);
  request_count = 0;
}

CALL(Wait) {
  for (int i = 0; i < request_count; ++i, ++progress->round) MPI_Wait(requests + i, IGNORE);
  request_count = 0;
}

CALL(Waitany) {
  for (int i = 0, index; i < request_count; ++i) MPI_Waitany(request_count, requests, &index, IGNORE);
  request_count = 0;
}

CALL(Testall) {
  for (int done = 0; !done;) MPI_Testall(request_count, requests, &done, MPI_STATUSES_IGNORE);
  request_count = 0;
}

CALL(Request_free) {
  while (request_count > 0) MPI_Request_free(requests + --request_count);
}

CALL(Send_init) { MPI_Send_init(OUTGOING, persistent + persistent_count++); }
CALL(Ssend_init) { MPI_Ssend_init(OUTGOING, persistent + persistent_count++); }
CALL(Bsend_init) { MPI_Bsend_init(OUTGOING, persistent + persistent_count++); }
CALL(Startall) { MPI_Startall(persistent_count, persistent); }
CALL(Wait_persistent) { MPI_Waitall(persistent_count, persistent, MPI_STATUSES_IGNORE); }

CALL(Recv_init) {
  void* inbox = INBOX;
  MPI_Recv_init(inbox, INCOMING, persistent + persistent_count++);
}

CALL(Free_persistent) {
  while (persistent_count > 0) MPI_Request_free(persistent + --persistent_count);
}

/* A persistent send that is kept with the ordinary requests, so that there can be very many. */
CALL(Send_init_unused) { MPI_Send_init(OUTGOING, next_request()); }

CALL(Buffer_attach) { MPI_Buffer_attach(malloc(line->bytes), line->bytes); }

CALL(Buffer_detach) {
  void* buffer;
  int bytes;
  MPI_Buffer_detach(&buffer, &bytes);
  free(buffer);
}

CALL(sleep_outside) {
  progress->round = kAsleep;
  usleep(1000 * line->ms);
  progress->round = 0;
}

/* Collectives. `bytes` is what one rank has for one other. */

/* Nonblocking collectives read their arrays until they complete, so each line keeps its own. */
static struct Blocks {
  int bytes[kMaxRanks], starts[kMaxRanks], ints[kMaxRanks];
  MPI_Datatype types[kMaxRanks];
} blocks[kMaxLines];

#define COLLECTIVE(name, nonblocking_name, ...)                                                                        \
  CALL(name) {                                                                                                         \
    void* in = room((size_t)line->bytes * ranks);                                                                      \
    const struct Blocks* each = blocks + (line - lines);                                                               \
    (void)in, (void)each;                                                                                              \
    if (line->nonblocking)                                                                                             \
      MPI_##nonblocking_name(__VA_ARGS__, next_request());                                                             \
    else                                                                                                               \
      MPI_##name(__VA_ARGS__);                                                                                         \
  }
#define BLOCK line->bytes, MPI_BYTE
#define BLOCKS each->bytes, each->starts, MPI_BYTE
#define SUM line->bytes / 4, MPI_INT, MPI_SUM

COLLECTIVE(Barrier, Ibarrier, COMM)
COLLECTIVE(Bcast, Ibcast, in, BLOCK, line->root, COMM)
COLLECTIVE(Gather, Igather, out, BLOCK, in, BLOCK, line->root, COMM)
COLLECTIVE(Gatherv, Igatherv, out, BLOCK, in, BLOCKS, line->root, COMM)
COLLECTIVE(Scatter, Iscatter, out, BLOCK, in, BLOCK, line->root, COMM)
COLLECTIVE(Scatterv, Iscatterv, out, BLOCKS, in, BLOCK, line->root, COMM)
COLLECTIVE(Allgather, Iallgather, out, BLOCK, in, BLOCK, COMM)
COLLECTIVE(Allgatherv, Iallgatherv, out, BLOCK, in, BLOCKS, COMM)
COLLECTIVE(Alltoall, Ialltoall, out, BLOCK, in, BLOCK, COMM)
COLLECTIVE(Alltoallv, Ialltoallv, out, BLOCKS, in, BLOCKS, COMM)
COLLECTIVE(Alltoallw, Ialltoallw, out, each->bytes, each->starts, each->types, in, each->bytes, each->starts,
           each->types, COMM)
COLLECTIVE(Reduce, Ireduce, out, in, SUM, line->root, COMM)
COLLECTIVE(Allreduce, Iallreduce, out, in, SUM, COMM)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, out, in, each->ints, MPI_INT, MPI_SUM, COMM)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, out, in, SUM, COMM)
COLLECTIVE(Scan, Iscan, out, in, SUM, COMM)
COLLECTIVE(Exscan, Iexscan, out, in, SUM, COMM)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, out, BLOCK, in, BLOCK, comms[kRing])
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, out, BLOCK, in, BLOCK, comms[kRing])

CALL(Comm_dup) { MPI_Comm_dup(comms[kWorld], comms + kCopy); }
CALL(Comm_split) { MPI_Comm_split(comms[kWorld], 0, rank, comms + kCopy); }
CALL(Cart_create) { MPI_Cart_create(comms[kWorld], 1, &ranks, &line->flag, 0, comms + kRing); }
CALL(Comm_free) { MPI_Comm_free(&COMM); }

/* Windows */

CALL(Win_create) {
  window_memory = calloc(1, line->bytes);
  MPI_Win_create(window_memory, line->bytes, 1, MPI_INFO_NULL, COMM, &window);
}

CALL(Win_allocate) {
  void* base;
  MPI_Win_allocate(line->bytes, 1, MPI_INFO_NULL, COMM, &base, &window);
}

CALL(Win_allocate_shared) {
  void* base;
  MPI_Win_allocate_shared(line->bytes, 1, MPI_INFO_NULL, COMM, &base, &window);
}

CALL(Win_create_dynamic) {
  MPI_Aint start;
  window_memory = calloc(1, line->bytes);
  window_is_dynamic = 1;
  MPI_Win_create_dynamic(MPI_INFO_NULL, COMM, &window);
  MPI_Win_attach(window, window_memory, line->bytes);
  MPI_Get_address(window_memory, &start);
  MPI_Allgather(&start, 1, MPI_AINT, window_starts, 1, MPI_AINT, COMM);
}

CALL(Win_free) {
  if (window_is_dynamic) {
    MPI_Barrier(COMM);
    MPI_Win_detach(window, window_memory);
  }
  MPI_Win_free(&window);
  free(window_memory);
  window_memory = NULL;
  window_is_dynamic = epoch_has_results = 0;
  memset(window_starts, 0, sizeof window_starts);
}

static MPI_Group group_of(int bits) {
  int members[kMaxRanks], count = 0;
  MPI_Group everyone, group;
  for (int other = 0; other < ranks; ++other)
    if (bits >> other & 1) members[count++] = other;
  MPI_Comm_group(comms[kWorld], &everyone);
  MPI_Group_incl(everyone, count, members, &group);
  MPI_Group_free(&everyone);
  return group;
}

CALL(Win_post) {
  MPI_Group group = group_of(line->group);
  MPI_Win_post(group, 0, window);
  MPI_Group_free(&group);
}

CALL(Win_start) {
  MPI_Group group = group_of(line->group);
  MPI_Win_start(group, 0, window);
  MPI_Group_free(&group);
}

CALL(Win_fence) { MPI_Win_fence(0, window); }
CALL(Win_fence_first) { MPI_Win_fence(MPI_MODE_NOPRECEDE, window); }
CALL(Win_fence_last) { MPI_Win_fence(MPI_MODE_NOSUCCEED, window); }
CALL(Win_complete) { MPI_Win_complete(window); }
CALL(Win_wait) { MPI_Win_wait(window); }
CALL(Win_lock_shared) { MPI_Win_lock(MPI_LOCK_SHARED, line->to, 0, window); }
CALL(Win_lock_exclusive) { MPI_Win_lock(MPI_LOCK_EXCLUSIVE, line->to, 0, window); }
CALL(Win_unlock) { MPI_Win_unlock(line->to, window); }
CALL(Win_lock_all) { MPI_Win_lock_all(0, window); }
CALL(Win_unlock_all) { MPI_Win_unlock_all(window); }
CALL(Win_flush) { MPI_Win_flush(line->to, window); }
CALL(Win_flush_local) { MPI_Win_flush_local(line->to, window); }

static void* result_room(int bytes) {
  void* result = room(bytes);
  epoch_has_results = 1;
  return result;
}

#define INTS line->bytes / 4, MPI_INT
#define PLACE line->to, window_starts[line->to] + line->at
#define TARGET PLACE, line->strided ? 1 : line->bytes / 4, line->strided ? line->type : MPI_INT

CALL(Put) { MPI_Put(out, INTS, TARGET, window); }
CALL(Get) { MPI_Get(result_room(line->bytes), INTS, TARGET, window); }
CALL(Accumulate) { MPI_Accumulate(out, INTS, TARGET, MPI_SUM, window); }
CALL(Get_accumulate) { MPI_Get_accumulate(out, INTS, result_room(line->bytes), INTS, TARGET, MPI_SUM, window); }
CALL(Fetch_and_op) { MPI_Fetch_and_op(out, result_room(4), MPI_INT, PLACE, MPI_SUM, window); }
CALL(Compare_and_swap) { MPI_Compare_and_swap(out, out + 4, result_room(4), MPI_INT, PLACE, window); }
CALL(Rput) { MPI_Rput(out, INTS, TARGET, window, next_request()); }
CALL(Rget) { MPI_Rget(result_room(line->bytes), INTS, TARGET, window, next_request()); }
CALL(Raccumulate) { MPI_Raccumulate(out, INTS, TARGET, MPI_SUM, window, next_request()); }

/* Files */

#define OWN_PART file, (MPI_Offset)line->bytes* rank

CALL(File_open) { check(MPI_File_open(COMM, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file)); }
CALL(File_close) { check(MPI_File_close(&file)); }
CALL(File_sync) { check(MPI_File_sync(file)); }
CALL(File_set_size) { check(MPI_File_set_size(file, line->bytes)); }
CALL(File_preallocate) { check(MPI_File_preallocate(file, line->bytes)); }
CALL(File_set_atomicity) { check(MPI_File_set_atomicity(file, 1)); }
CALL(File_seek_shared) { check(MPI_File_seek_shared(file, 0, MPI_SEEK_SET)); }
CALL(File_write_at) { check(MPI_File_write_at(OWN_PART, out, BLOCK, IGNORE)); }
CALL(File_write_at_all) { check(MPI_File_write_at_all(OWN_PART, out, BLOCK, IGNORE)); }
CALL(File_read_at_all) { check(MPI_File_read_at_all(OWN_PART, INBOX, BLOCK, IGNORE)); }
CALL(File_iwrite_at_all) { check(MPI_File_iwrite_at_all(OWN_PART, out, BLOCK, next_request())); }
CALL(File_write_all) { check(MPI_File_write_all(file, out, BLOCK, IGNORE)); }
CALL(File_read_all) { check(MPI_File_read_all(file, INBOX, BLOCK, IGNORE)); }
CALL(File_write_ordered) { check(MPI_File_write_ordered(file, out, BLOCK, IGNORE)); }

CALL(File_write_at_all_begin) {
  check(MPI_File_write_at_all_begin(OWN_PART, out, BLOCK));
  check(MPI_File_write_at_all_end(file, out, IGNORE));
}

/* The ranks take turns in the file, with `bytes` each. */
CALL(File_set_view) {
  MPI_Datatype block, tile;
  MPI_Type_contiguous(BLOCK, &block);
  MPI_Type_create_resized(block, 0, (MPI_Aint)line->bytes * ranks, &tile);
  MPI_Type_commit(&tile);
  check(MPI_File_set_view(OWN_PART, MPI_BYTE, tile, "native", MPI_INFO_NULL));
  MPI_Type_free(&tile);
  MPI_Type_free(&block);
}

/* The script */

CALL(loop) {}
CALL(end) {}

// clang-format off
#define CALLS(X) \
  X(loop) X(end) X(sleep_outside) \
  X(Send) X(Ssend) X(Bsend) X(Rsend) X(Isend) X(Issend) X(Ibsend) X(Irsend) X(Sendrecv) X(Sendrecv_replace) \
  X(Recv) X(Irecv) X(Probe) X(Iprobe) X(Mrecv) X(Waitall) X(Wait) X(Waitany) X(Testall) X(Request_free) \
  X(Send_init) X(Ssend_init) X(Bsend_init) X(Recv_init) X(Startall) X(Wait_persistent) X(Free_persistent) \
  X(Send_init_unused) X(Buffer_attach) X(Buffer_detach) \
  X(Barrier) X(Bcast) X(Gather) X(Gatherv) X(Scatter) X(Scatterv) X(Allgather) X(Allgatherv) X(Alltoall) \
  X(Alltoallv) X(Alltoallw) X(Reduce) X(Allreduce) X(Reduce_scatter) X(Reduce_scatter_block) X(Scan) X(Exscan) \
  X(Neighbor_allgather) X(Neighbor_alltoall) X(Comm_dup) X(Comm_split) X(Cart_create) X(Comm_free) \
  X(Win_create) X(Win_allocate) X(Win_allocate_shared) X(Win_create_dynamic) X(Win_free) X(Win_post) X(Win_start) \
  X(Win_fence) X(Win_fence_first) X(Win_fence_last) X(Win_complete) X(Win_wait) X(Win_lock_shared) \
  X(Win_lock_exclusive) X(Win_unlock) X(Win_lock_all) X(Win_unlock_all) X(Win_flush) X(Win_flush_local) \
  X(Put) X(Get) X(Accumulate) X(Get_accumulate) X(Fetch_and_op) X(Compare_and_swap) X(Rput) X(Rget) X(Raccumulate) \
  X(File_open) X(File_close) X(File_sync) X(File_set_size) X(File_preallocate) X(File_set_atomicity) \
  X(File_seek_shared) X(File_write_at) X(File_write_at_all) X(File_read_at_all) X(File_iwrite_at_all) \
  X(File_write_all) X(File_read_all) X(File_write_ordered) X(File_write_at_all_begin) X(File_set_view)
#define KEYS(X) \
  X(times) X(to) X(from) X(tag) X(bytes) X(strided) X(root) X(comm) X(nonblocking) X(at) X(group) X(flag) X(ms)
// clang-format on

static void parse_call(struct Line* line, const char* word) {
#define MATCH_CALL(name)                                                                                               \
  if (strcmp(word, #name) == 0) line->run = name;
  CALLS(MATCH_CALL)
  if (line->run == NULL) give_up("the script has an unknown call");
}

static int* field_of(struct Line* line, const char* key) {
#define MATCH_KEY(name)                                                                                                \
  if (strcmp(key, #name) == 0) return &line->name;
  KEYS(MATCH_KEY)
  give_up("the script has an unknown key");
  return NULL;
}

static void lay_out(struct Line* line) {
  struct Blocks* each = blocks + (line - lines);
  for (int other = 0; other < ranks; ++other) {
    each->bytes[other] = line->bytes;
    each->starts[other] = other * line->bytes;
    each->ints[other] = line->bytes / 4;
    each->types[other] = MPI_BYTE;
  }
  line->type = MPI_BYTE;
  line->count = line->strided ? 1 : line->bytes;
  if (!line->strided) return;
  MPI_Type_vector(line->bytes / 4, 1, 2, MPI_INT, &line->type);
  MPI_Type_commit(&line->type);
}

static void read_script(void) {
  FILE* script = fopen("script", "r");
  char text[256], who[8], word[32];
  if (script == NULL) give_up("the file \"script\" cannot be read");
  for (int number = 1, used, value; fgets(text, sizeof text, script); ++number) {
    if (text[0] == '#') continue;
    if (sscanf(text, "%7s %31s%n", who, word, &used) != 2 || strchr(who, '0' + rank) == NULL) continue;
    if (line_count == kMaxLines) give_up("the script is too long");
    struct Line* line = lines + line_count++;
    line->number = number;
    line->times = 1;
    parse_call(line, word);
    for (const char* rest = text + used; sscanf(rest, " %31[a-z]=%d%n", word, &value, &used) == 2; rest += used)
      *field_of(line, word) = value;
    lay_out(line);
  }
  fclose(script);
}

/* Returns the `end` at which it stopped. */
static const struct Line* run_from(const struct Line* line) {
  static long calls;
  for (; line < lines + line_count && line->run != end; ++line) {
    const struct Line* const first = line;
    for (int i = 0; i < first->times; ++i) {
      progress->step = first->number;
      progress->round = ++calls;
      if (first->run == loop)
        line = run_from(first + 1);
      else
        first->run(first);
    }
  }
  return line;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  comms[kWorld] = MPI_COMM_WORLD;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > kMaxRanks) give_up("there are too many ranks");
  progress = progress_of(rank);
  out = calloc(1, kArenaBytes);
  arena = calloc(1, kArenaBytes);
  read_script();
  run_from(lines);
  for (int i = 0; i < line_count; ++i)
    if (lines[i].strided) MPI_Type_free(&lines[i].type);
  progress->step = kMaxLines * kMaxRanks;
  MPI_Finalize();
  progress->round = kFinished;
  free(requests);
  free(arena);
  free(out);
  return 0;
}
