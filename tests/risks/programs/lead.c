/* lead PATTERN STEPS: loops in which a sender may or may not be held back. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
enum { kWindow = 30, kBuffered = 10 };

static int rank, ranks, steps, out[256], in[256];

static void send_to(int peer) { MPI_Send(out, 256, MPI_INT, peer, 0, WORLD); } /* sends */
static void receive_from(int peer) { MPI_Recv(in, 256, MPI_INT, peer, 0, WORLD, IGNORE); }

static void flood(int step) {
  (void)step;
  if (rank == 0) send_to(1);
  if (rank == 1) receive_from(0);
}

static void synchronous(int step) {
  if (rank == 0 && step % kWindow == kWindow - 1)
    MPI_Ssend(out, 256, MPI_INT, 1, 0, WORLD);
  else
    flood(step);
}

static void synchronous_once(int step) {
  if (step == 2) MPI_Barrier(WORLD);
  flood(step);
}

/* The acknowledgement goes by way of rank 2. */
static void relayed(int step) {
  flood(step);
  if (step % kWindow != kWindow - 1) return;
  if (rank != 1) receive_from(rank == 0 ? 2 : 1);
  if (rank != 0) send_to(rank == 1 ? 2 : 0);
}

/* Rank 1 answers every message. Rank 0 takes an answer when there is one, or one in every second step. */
static void answered(int step, int is_polled) {
  static int answers;
  flood(step);
  if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, 2, WORLD);
  if (rank != 0) return;
  int is_due = step % 2;
  if (is_polled) MPI_Iprobe(1, 2, WORLD, &is_due, IGNORE);
  if (is_due) MPI_Recv(in, 1, MPI_INT, 1, 2, WORLD, IGNORE);
  for (answers += is_due; step == steps - 1 && answers < steps; ++answers)
    MPI_Recv(in, 1, MPI_INT, 1, 2, WORLD, IGNORE);
}
static void polled(int step) { answered(step, 1); }
static void drifting(int step) { answered(step, 0); }

static void freed(int step) {
  MPI_Request request;
  if (rank != 0) return flood(step);
  MPI_Isend(out, 1, MPI_INT, 1, 0, WORLD, &request);
  MPI_Request_free(&request);
}

/* Rank 1 polls for what rank 0 sends only after a message that may be too large to go at once. */
static void held_poll(int step) {
  static int large[1500];
  int found = 0;
  if (rank == 0) MPI_Send(large, 1500, MPI_INT, 1, 1, WORLD);
  while (rank == 1 && !found) {
    MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
    usleep(100);
    MPI_Send(out, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  }
  if (rank == 1) MPI_Recv(large, 1500, MPI_INT, 0, 1, WORLD, IGNORE);
  flood(step);
}

static void spawning(int step) {
  MPI_Comm children;
  MPI_Comm_spawn("true", MPI_ARGV_NULL, step + 1, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
}

static void ring(int step) {
  (void)step;
  MPI_Sendrecv(out, 1, MPI_INT, (rank + 1) % ranks, 0, in, 1, MPI_INT, (rank + ranks - 1) % ranks, 0, WORLD, IGNORE);
}

/* Each rank sends a window of messages, but only when rank 0 asks it to. */
static void in_turn(int step) {
  (void)step;
  for (int peer = 1; peer < ranks; ++peer) {
    if (rank == 0) send_to(peer);
    if (rank == peer) receive_from(0);
    for (int i = 0; i < kWindow; ++i) {
      if (rank == 0) receive_from(peer);
      if (rank == peer) send_to(0);
    }
  }
}

/* Two pairs that each keep step, a flood from one to the other, and two messages back before it all. */
static void coupled(int step) {
  for (int i = 0; step == 0 && i < 2; ++i) {
    if (rank == 3) send_to(2);
    if (rank == 2) receive_from(3);
  }
  MPI_Sendrecv(out, 1, MPI_INT, rank ^ 2, 1, in, 1, MPI_INT, rank ^ 2, 1, WORLD, IGNORE);
  flood(step);
}

/* Only post, start, complete and wait hold the sender back. */
static void exposed(int step) {
  static MPI_Win window;
  MPI_Group all, other;
  const int peer = 1 - rank;
  if (step == 0) MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
  flood(step);
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, &peer, &other);
  if (rank == 0) MPI_Win_post(other, 0, window), MPI_Win_wait(window);
  if (rank == 1) MPI_Win_start(other, 0, window), MPI_Win_complete(window);
  MPI_Group_free(&other);
  MPI_Group_free(&all);
  if (step == steps - 1) MPI_Win_free(&window);
}

static void broadcasts(int step) { MPI_Bcast(&step, 1, MPI_INT, 0, WORLD); }
static void reductions(int step) { MPI_Reduce(&step, in, 1, MPI_INT, MPI_SUM, 0, WORLD); }

static void start_up(int step) {
  for (int i = 0; step == 0 && i < 20; ++i) MPI_Bcast(out, 1, MPI_INT, 0, WORLD);
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

static void begin_send(int step) {
  static MPI_Request* requests;
  if (step == 0) requests = malloc((size_t)steps * sizeof *requests);
  if (rank == 0) MPI_Isend(out, 1, MPI_INT, 1, 0, WORLD, &requests[step]); /* begins */
  if (rank == 1) receive_from(0);
  if (rank == 0 && step == steps - 1) MPI_Waitall(steps, requests, MPI_STATUSES_IGNORE);
}

static void buffered(int step) {
  static char buffer[kBuffered * (16 + MPI_BSEND_OVERHEAD)];
  if (step == 0) MPI_Buffer_attach(buffer, sizeof buffer);
  if (rank == 0) MPI_Bsend(out, 1, MPI_INT, 1, 0, WORLD);
  if (rank == 1) receive_from(0);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*step)(int);
  } patterns[] = {
      {"flood", flood},         {"synchronous", synchronous}, {"once", synchronous_once}, {"relayed", relayed},
      {"ring", ring},           {"in_turn", in_turn},         {"broadcasts", broadcasts}, {"reductions", reductions},
      {"start_up", start_up},   {"nonblocking", begin_send},  {"buffered", buffered},     {"coupled", coupled},
      {"exposed", exposed},     {"polled", polled},           {"drifting", drifting},     {"freed", freed},
      {"held_poll", held_poll}, {"spawning", spawning}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  steps = atoi(argv[2]);
  if (argc > 3 && rank == 1) sleep(1);
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; ++i)
    for (int step = 0; strcmp(argv[1], patterns[i].name) == 0 && step < steps; ++step) patterns[i].step(step);
  MPI_Finalize();
  return 0;
}
