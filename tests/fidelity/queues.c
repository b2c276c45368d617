/* queues CASE...: fills the queues between ranks, and counts the requests that calls hold out of the program's sight.
   A case is words joined by colons, as main lists them. Each result is a line "found CASE NAME VALUE".
   Ranks take turns through a mapped file, so that one that is not meant to make progress is outside MPI. */
#include "progress.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { kRanks = 4, kMost = 20000, kBytes = 1 << 17, kPolls = 100, kBacklog = 20, kSample = 4096 };
enum Tag { kBurst, kEarly, kAside, kNever };

static struct Board {
  atomic_long arrivals, calls, finished, sent[kRanks][kRanks];
  atomic_int process[kRanks];
} * board;
static volatile struct Progress* progress;
static int rank, ranks, open_count;
static const char* title;
static char out[kBytes], in[kBytes];
static MPI_Request open_requests[4 * kMost];

static int is(const char* word, const char* other) { return strcmp(word, other) == 0; }
static void report(const char* name, long value) { dprintf(1, "found %s %s %ld\n", title, name, value); }
static MPI_Request* new_request(void) { return &open_requests[open_count++]; }

static void wait_for_all(void) {
  for (int i = 0; i < open_count; i++) MPI_Wait(&open_requests[i], IGNORE);
  open_count = 0;
}

static void poll_library(int times) {
  for (int found; times > 0; times--) MPI_Iprobe(MPI_ANY_SOURCE, kNever, WORLD, &found, IGNORE);
}

/* A barrier, in which a rank makes progress only if it is `polling`. */
static void meet_while(int polling) {
  const long everyone = ++progress->step * ranks;
  for (board->arrivals++; board->arrivals < everyone; usleep(20)) poll_library(polling ? 8 : 0);
}

static void meet(void) { meet_while(0); }

static double seconds_used_by(int who) {
  clockid_t clock;
  struct timespec used;
  if (clock_getcpuclockid(board->process[who], &clock) != 0 || clock_gettime(clock, &used) != 0)
    give_up("another rank's CPU time cannot be read");
  return used.tv_sec + used.tv_nsec * 1e-9;
}

/* Whether a call of rank 0 waits before it has finished. Its CPU time tells, which a busy machine does not stretch. */
static int sender_stalls(double patience) {
  long seen = -1;
  for (double since = 0; !board->finished; usleep(100)) {
    const double now = seconds_used_by(0);
    if (board->calls != seen) {
      seen = board->calls;
      since = now;
    } else if (now - since > patience) {
      return 1;
    }
  }
  return 0;
}

static void start_watch(void) {
  meet();
  if (rank == 0) board->calls = board->finished = 0;
  meet();
}

/* Libraries connect at the first message, and Open MPI adds a faster queue after the sixteenth. */
static void warm_up(void) {
  for (int round = 0; round < 40; round++)
    for (int shift = 0; shift < ranks; shift++)
      MPI_Sendrecv(out, 4, MPI_BYTE, (rank + shift) % ranks, kAside, in, 4, MPI_BYTE, (rank + ranks - shift) % ranks,
                   kAside, WORLD, IGNORE);
}

static void settle(void) {
  meet_while(1);
  poll_library(kPolls);
  meet();
}

/* The queue */

static int completes(MPI_Request request) {
  int done = 0;
  for (int i = 0; i < kPolls && !done; i++) MPI_Request_get_status(request, &done, IGNORE);
  return done;
}

static MPI_Request send_one(int to, int bytes) {
  MPI_Request* request = new_request();
  MPI_Isend(out, bytes, MPI_BYTE, to, kBurst, WORLD, request);
  board->sent[rank][to]++;
  return *request;
}

/* The sends that complete before one does not. */
static int fill(int to, int bytes) {
  int count = 0;
  while (count < kMost && completes(send_one(to, bytes))) count++;
  return count;
}

static void receive_one(int from) {
  MPI_Recv(in, kBytes, MPI_BYTE, from, kBurst, WORLD, IGNORE);
  board->sent[from][rank]--;
}

static void drain(void) {
  meet_while(1);
  for (int from = 0; from < ranks; from++)
    while (board->sent[from][rank] > 0) receive_one(from);
  wait_for_all();
  settle();
}

/* `posted` receives are open before the first send. */
static void measure_room(int to, int bytes, int posted) {
  if (rank == to)
    for (int i = 0; i < posted; i++) MPI_Irecv(in, kBytes, MPI_BYTE, 0, kBurst, WORLD, new_request());
  meet();
  if (rank == 0) {
    const int first = open_count, room = fill(to, bytes);
    int shared = 0;
    for (int i = first; i < open_count; i++) shared += open_requests[i] == open_requests[first];
    report("complete", room);
    report("shared-handle", shared > 1 ? shared : 0);
    while (board->sent[0][to] < posted) send_one(to, bytes);
    board->sent[0][to] -= posted;
  }
  meet();
  drain();
}

/* What a second pair can still send once the queue from rank 0 to rank 1 is full. */
static void measure_second_pair(int from, int to, int bytes) {
  if (rank == 0) report("first", fill(1, bytes));
  meet();
  if (rank == from) report("second", fill(to, bytes));
  meet();
  drain();
}

/* The blocking sends that return before one waits or fails. They are buffered if there are `blocks` for them. */
static void measure_blocking(int bytes, int blocks) {
  int size = blocks * (bytes + MPI_BSEND_OVERHEAD);
  void* buffer = malloc(size);
  if (blocks > 0) MPI_Buffer_attach(buffer, size);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  start_watch();
  if (rank == 0) {
    for (; board->calls < kMost && !board->finished; board->calls++)
      if ((blocks > 0 ? MPI_Bsend : MPI_Send)(out, bytes, MPI_BYTE, 1, kBurst, WORLD) != MPI_SUCCESS) break;
    board->sent[0][1] = board->calls;
    board->finished = 1;
  } else if (rank == 1) {
    const int stalled = sender_stalls(0.03);
    report(stalled ? "waits-after" : board->calls < kMost ? "fails-after" : "returned", board->calls);
    board->finished = 1;
  }
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
  drain();
  if (blocks > 0) MPI_Buffer_detach(&buffer, &size);
  free(buffer);
}

/* Progress */

/* Messages tagged kEarly have been taken from the queue; those tagged kBurst are still in it. */
static void make_call(const char* call, MPI_Request* finished, MPI_Request* unfinished, MPI_Win window) {
  const int peer = 1 - rank;
  int flag;
  if (is(call, "wtime")) MPI_Wtime();
  if (is(call, "isend")) MPI_Isend(out, 4, MPI_BYTE, peer, kAside, WORLD, new_request());
  if (is(call, "send")) MPI_Send(out, 4, MPI_BYTE, peer, kAside, WORLD);
  if (is(call, "bsend")) MPI_Bsend(out, 4, MPI_BYTE, peer, kAside, WORLD);
  if (is(call, "irecv")) MPI_Irecv(in, 4, MPI_BYTE, peer, kAside, WORLD, new_request());
  if (is(call, "recv-early")) MPI_Recv(in, 4, MPI_BYTE, peer, kEarly, WORLD, IGNORE);
  if (is(call, "recv-queued")) receive_one(peer);
  if (is(call, "iprobe-early")) MPI_Iprobe(peer, kEarly, WORLD, &flag, IGNORE);
  if (is(call, "iprobe-none")) poll_library(1);
  if (is(call, "test-finished")) MPI_Test(finished, &flag, IGNORE);
  if (is(call, "test-unfinished")) MPI_Test(unfinished, &flag, IGNORE);
  if (is(call, "wait-finished")) MPI_Wait(finished, IGNORE);
  if (is(call, "waitall-finished")) MPI_Waitall(1, finished, &(MPI_Status){0});
  if (is(call, "wait-queued")) {
    MPI_Request request;
    MPI_Irecv(in, 4, MPI_BYTE, peer, kBurst, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    board->sent[peer][rank]--;
  }
  if (is(call, "barrier-self")) MPI_Barrier(MPI_COMM_SELF);
  if (is(call, "put")) MPI_Put(out, 4, MPI_BYTE, peer, 0, 4, MPI_BYTE, window);
}

static int receive_what_came(void) {
  int count = 0;
  for (int misses = 0, found; misses < kPolls; misses++) {
    MPI_Iprobe(0, kBurst, WORLD, &found, IGNORE);
    if (!found) continue;
    receive_one(0);
    count++;
    misses = 0;
  }
  return count;
}

/* What arrives of a burst while its sender stays outside MPI. A send may be incomplete though its data has left. */
static void measure_delivery(int bytes, int count) {
  for (int i = 0; rank == 0 && i < count; i++) send_one(1, bytes);
  meet();
  if (rank == 1) report("delivered", receive_what_came());
  meet();
  drain();
}

/* How many messages from rank 0 to rank 1 each of `rounds` calls of `caller` moves on, starting from a full queue. */
static void measure_progress(int caller, const char* call, int bytes, int rounds) {
  static char attached[1 << 16], exposed[64];
  MPI_Request finished[rounds], unfinished;
  MPI_Win window = MPI_WIN_NULL;
  const int peer = 1 - rank;
  MPI_Buffer_attach(attached, sizeof attached);
  if (is(call, "put")) {
    MPI_Win_create(exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
  }
  MPI_Irecv(in, 4, MPI_BYTE, peer, kNever, WORLD, &unfinished);
  for (int i = 0; i < rounds; i++) MPI_Irecv(in, 4, MPI_BYTE, peer, kEarly, WORLD, &finished[i]);
  for (int i = 0; i < 2 * rounds; i++) MPI_Send(out, 4, MPI_BYTE, peer, kEarly, WORLD);
  meet_while(1);
  poll_library(2 * rounds);
  meet();
  if (rank == 0) fill(1, bytes);
  for (int i = 0; rank == 0 && caller == 0 && i < kBacklog - 1; i++) send_one(1, bytes);
  meet();
  if (rank == 1 && caller == 0) {
    receive_what_came();
    for (int i = 0; i < rounds; i++) send_one(0, 4);
  }
  for (int i = 0; i < rounds; i++) {
    meet();
    if (rank == caller) make_call(call, &finished[i], &unfinished, window);
    meet();
    if (rank == caller) continue;
    if (caller == 0)
      report("moved", receive_what_came());
    else
      report("moved", completes(open_requests[open_count - 1]) ? 1 + fill(1, bytes) : 0);
  }
  meet();
  for (int i = 0; i < rounds; i++) {
    if (rank != caller && is(call, "irecv")) MPI_Send(out, 4, MPI_BYTE, peer, kAside, WORLD);
    if (rank != caller && strstr(call, "send")) MPI_Recv(in, 4, MPI_BYTE, peer, kAside, WORLD, IGNORE);
    if (rank != caller || !is(call, "recv-early")) MPI_Recv(in, 4, MPI_BYTE, peer, kEarly, WORLD, IGNORE);
    MPI_Wait(&finished[i], IGNORE);
  }
  drain();
  MPI_Cancel(&unfinished);
  MPI_Wait(&unfinished, IGNORE);
  MPI_Buffer_detach(&(void*){NULL}, &(int){0});
  if (window == MPI_WIN_NULL) return;
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

/* Hidden requests. Free requests form a stack, so those missing from its top since mark_pool are in use. */

static uintptr_t marked[kSample];

static int by_value(const void* left, const void* right) {
  const uintptr_t a = *(const uintptr_t*)left, b = *(const uintptr_t*)right;
  return (a > b) - (a < b);
}

/* Unlike MPI_Irecv and MPI_Cancel, these calls leave the queues alone. */
static void sample_pool(uintptr_t* handles) {
  static MPI_Request requests[kSample];
  for (int i = 0; i < kSample; i++) MPI_Recv_init(in, 1, MPI_BYTE, 0, kNever, WORLD, &requests[i]);
  for (int i = kSample - 1; i >= 0; i--) {
    handles[i] = (uintptr_t)requests[i];
    MPI_Request_free(&requests[i]);
  }
}

static void mark_pool(void) {
  sample_pool(marked);
  qsort(marked, kSample, sizeof *marked, by_value);
}

static int held(void) {
  static uintptr_t handles[kSample];
  int count = 0;
  sample_pool(handles);
  for (int i = 0; i < kSample; i++) count += !bsearch(&handles[i], marked, kSample, sizeof *marked, by_value);
  return count;
}

/* The control: `count` open receives must show as `count` requests. */
static void measure_receives(int count) {
  mark_pool();
  for (int i = 0; i < count; i++) MPI_Irecv(in, 1, MPI_BYTE, 0, kNever, WORLD, new_request());
  if (rank == 0) report("held", held());
  for (int i = 0; i < count; i++) MPI_Cancel(&open_requests[i]);
  wait_for_all();
}

/* The requests that a burst holds on its sender. */
static void measure_sends(int to, int bytes, int count) {
  mark_pool();
  meet();
  for (int i = 0; rank == 0 && i < count; i++) send_one(to, bytes);
  if (rank == 0) report("held", held());
  meet();
  drain();
}

struct Access {
  const char* call;
  int target;
  MPI_Aint at;
  MPI_Datatype here, there;
  MPI_Win window;
};

static MPI_Win current_window;
static MPI_Aint window_start;

static void access_once(const struct Access* a) {
  const int to = a->target;
  const MPI_Datatype here = a->here, there = a->there;
  if (is(a->call, "put")) MPI_Put(out, 1, here, to, a->at, 1, there, a->window);
  if (is(a->call, "get")) MPI_Get(in, 1, here, to, a->at, 1, there, a->window);
  if (is(a->call, "accumulate")) MPI_Accumulate(out, 1, here, to, a->at, 1, there, MPI_SUM, a->window);
  if (is(a->call, "get_accumulate"))
    MPI_Get_accumulate(out, 1, here, in, 1, here, to, a->at, 1, there, MPI_SUM, a->window);
  if (is(a->call, "fetch_and_op")) MPI_Fetch_and_op(out, in, MPI_INT, to, a->at, MPI_SUM, a->window);
  if (is(a->call, "compare_and_swap")) MPI_Compare_and_swap(out, out + 8, in, MPI_INT, to, a->at, a->window);
  if (is(a->call, "rput")) MPI_Rput(out, 1, here, to, a->at, 1, there, a->window, new_request());
  if (is(a->call, "rget")) MPI_Rget(in, 1, here, to, a->at, 1, there, a->window, new_request());
  if (is(a->call, "raccumulate")) MPI_Raccumulate(out, 1, here, to, a->at, 1, there, MPI_SUM, a->window, new_request());
  if (is(a->call, "rget_accumulate"))
    MPI_Rget_accumulate(out, 1, here, in, 1, here, to, a->at, 1, there, MPI_SUM, a->window, new_request());
}

/* Later one-sided cases use this window. */
static void make_window(const char* kind) {
  static int exposed[1024];
  void* base;
  window_start = 0;
  if (is(kind, "create")) MPI_Win_create(exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &current_window);
  if (is(kind, "allocate")) MPI_Win_allocate(sizeof exposed, 1, MPI_INFO_NULL, WORLD, &base, &current_window);
  if (is(kind, "shared")) MPI_Win_allocate_shared(sizeof exposed, 1, MPI_INFO_NULL, WORLD, &base, &current_window);
  if (!is(kind, "dynamic")) return;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &current_window);
  MPI_Win_attach(current_window, exposed, sizeof exposed);
  MPI_Get_address(exposed, &window_start);
}

static void open_epoch(const char* epoch, int target, MPI_Win window) {
  if (is(epoch, "fence")) MPI_Win_fence(0, window);
  if (is(epoch, "lock") && rank == 0) MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
  if (is(epoch, "lock_all") && rank == 0) MPI_Win_lock_all(0, window);
  if (!is(epoch, "start")) return;
  MPI_Group world, origins, targets;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &(int){0}, &origins);
  MPI_Group_incl(world, 1, &target, &targets);
  if (rank == target) MPI_Win_post(origins, 0, window);
  if (rank == 0) MPI_Win_start(targets, 0, window);
  MPI_Group_free(&world);
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
}

static void close_epoch(const char* epoch, int target, MPI_Win window) {
  if (is(epoch, "fence")) MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  if (is(epoch, "lock") && rank == 0) MPI_Win_unlock(target, window);
  if (is(epoch, "lock_all") && rank == 0) MPI_Win_unlock_all(window);
  if (is(epoch, "start") && rank == 0) MPI_Win_complete(window);
  if (is(epoch, "start") && rank == target) MPI_Win_wait(window);
}

/* `shape` is "plain", "self", or the side whose datatype has gaps: "origin" or "target". */
static void measure_one_sided(const char* epoch, const char* call, const char* shape, int count) {
  MPI_Datatype gaps, pair;
  MPI_Type_vector(2, 1, 2, MPI_INT, &gaps);
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&gaps);
  MPI_Type_commit(&pair);
  struct Access a = {.call = call, .target = !is(shape, "self"), .at = window_start, .window = current_window};
  a.here = is(shape, "origin") ? gaps : is(shape, "target") ? pair : MPI_INT;
  a.there = is(shape, "target") ? gaps : is(shape, "origin") ? pair : MPI_INT;
  MPI_Bcast(&a.at, 1, MPI_AINT, a.target, WORLD);
  open_epoch(epoch, a.target, a.window);
  settle();
  mark_pool();
  start_watch();
  for (; rank == 0 && board->calls < count; board->calls++) access_once(&a);
  if (rank == 0) board->finished = 1;
  const int stalled = rank == 1 && sender_stalls(0.01);
  if (stalled) report("waits-after", board->calls);
  meet_while(stalled);
  if (rank == 0) report("issued", held());
  meet();
  if (rank == 1) {
    poll_library(count);
    report("on-target", held());
  }
  for (int i = 0; i < 12; i++) {
    meet();
    poll_library(kPolls);
  }
  wait_for_all();
  if (rank == 0) report("after-progress", held());
  if (rank == 0 && strstr(epoch, "lock")) {
    for (int i = 0; i < count; i++) access_once(&a);
    MPI_Win_flush_local(a.target, a.window);
    wait_for_all();
    report("after-flush-local", held());
    MPI_Win_flush(a.target, a.window);
    report("after-flush", held());
  }
  meet_while(1);
  close_epoch(epoch, a.target, a.window);
  if (rank == 0) report("after-epoch", held());
  meet_while(1);
  MPI_Type_free(&gaps);
  MPI_Type_free(&pair);
}

static void start_collective(const char* call) {
  MPI_Request* request = new_request();
  int* result = (int*)in + kRanks * open_count;
  if (is(call, "ibarrier")) MPI_Ibarrier(WORLD, request);
  if (is(call, "ibcast")) MPI_Ibcast(result, 1, MPI_INT, 0, WORLD, request);
  if (is(call, "ireduce")) MPI_Ireduce(out, result, 1, MPI_INT, MPI_SUM, 0, WORLD, request);
  if (is(call, "iallreduce")) MPI_Iallreduce(out, result, 1, MPI_INT, MPI_SUM, WORLD, request);
  if (is(call, "igather")) MPI_Igather(out, 1, MPI_INT, result, 1, MPI_INT, 0, WORLD, request);
  if (is(call, "iscatter")) MPI_Iscatter(out, 1, MPI_INT, result, 1, MPI_INT, 0, WORLD, request);
  if (is(call, "iallgather")) MPI_Iallgather(out, 1, MPI_INT, result, 1, MPI_INT, WORLD, request);
  if (is(call, "ialltoall")) MPI_Ialltoall(out, 1, MPI_INT, result, 1, MPI_INT, WORLD, request);
  if (is(call, "iscan")) MPI_Iscan(out, result, 1, MPI_INT, MPI_SUM, WORLD, request);
}

/* The requests, visible ones included, of each rank when it starts `count` collectives first, and when last. */
static void measure_collective(const char* call, int count) {
  start_collective(call);
  wait_for_all();
  for (int last = 0; last < 2; last++) {
    for (int who = 0; who < ranks; who++) {
      settle();
      if (rank == who) mark_pool();
      meet();
      for (int i = 0; last && rank != who && i < count; i++) start_collective(call);
      if (last) settle();
      for (int i = 0; rank == who && i < count; i++) start_collective(call);
      if (rank == who) report(last ? "last" : "first", held());
      meet();
      while (open_count < count) start_collective(call);
      wait_for_all();
    }
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  if (ranks < 2 || ranks > kRanks) give_up("2 to 4 ranks are needed");
  progress = progress_of(rank);
  const int file = open("board", O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, sizeof *board) != 0) give_up("the file \"board\" cannot be made");
  board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (board == MAP_FAILED) give_up("the file \"board\" cannot be mapped");
  board->process[rank] = getpid();
  for (int i = 1; i < argc; i++) {
    char word[3][32];
    int number[3];
    title = argv[i];
    meet();
    if (is(title, "warm"))
      warm_up();
    else if (sscanf(title, "room:%d:%d:%d", number, number + 1, number + 2) == 3)
      measure_room(number[0], number[1], number[2]);
    else if (sscanf(title, "pair:%d:%d:%d", number, number + 1, number + 2) == 3)
      measure_second_pair(number[0], number[1], number[2]);
    else if (sscanf(title, "deliver:%d:%d", number, number + 1) == 2)
      measure_delivery(number[0], number[1]);
    else if (sscanf(title, "send:%d", number) == 1)
      measure_blocking(number[0], 0);
    else if (sscanf(title, "bsend:%d:%d", number, number + 1) == 2)
      measure_blocking(number[0], number[1]);
    else if (sscanf(title, "progress:%d:%31[^:]:%d:%d", number, word[0], number + 1, number + 2) == 4)
      measure_progress(number[0], word[0], number[1], number[2]);
    else if (sscanf(title, "receives:%d", number) == 1)
      measure_receives(number[0]);
    else if (sscanf(title, "sends:%d:%d:%d", number, number + 1, number + 2) == 3)
      measure_sends(number[0], number[1], number[2]);
    else if (sscanf(title, "window:%31s", word[0]) == 1)
      make_window(word[0]);
    else if (is(title, "free-window"))
      MPI_Win_free(&current_window);
    else if (sscanf(title, "access:%31[^:]:%31[^:]:%31[^:]:%d", word[0], word[1], word[2], number) == 4)
      measure_one_sided(word[0], word[1], word[2], number[0]);
    else if (sscanf(title, "collective:%31[^:]:%d", word[0], number) == 2)
      measure_collective(word[0], number[0]);
    else
      give_up("no such case");
    meet_while(1);
  }
  meet();
  MPI_Finalize();
}
