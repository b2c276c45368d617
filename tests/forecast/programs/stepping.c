/* stepping HABIT STEPS: a set-up, a loop and an ending. Some habits grow with the steps, and some only look so. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(habit, name) == 0)
#define MOST 20000

static const char* habit;
static int me, value, held, pending;
static char out[1 << 20], in[1 << 20];
static MPI_Comm kept[MOST], lost;
static MPI_Request requests[MOST];

static void sum_over(MPI_Comm comm) { MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, comm); }
static void keep(void) { MPI_Comm_dup(WORLD, &kept[held++]); /* kept */ }

static void free_kept(void) {
  while (held > 0) MPI_Comm_free(&kept[--held]);
}

static int free_in_finalize(MPI_Comm comm, int key, void* attribute, void* state) {
  free_kept();
  return MPI_SUCCESS;
}

static void exchange(int bytes, int tag) {
  MPI_Sendrecv(out, bytes, MPI_CHAR, 1 - me, tag, in, sizeof in, MPI_CHAR, 1 - me, MPI_ANY_TAG, WORLD,
               MPI_STATUS_IGNORE);
}

static void send_first(int bytes) {
  MPI_Send(out, bytes, MPI_CHAR, 1 - me, 0, WORLD); /* sends first */
  MPI_Recv(in, sizeof in, MPI_CHAR, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
}

static void send_later(MPI_Request* request) {
  MPI_Isend(out, 8, MPI_CHAR, 1 - me, 0, WORLD, request); /* the send */
  MPI_Recv(in, 8, MPI_CHAR, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
}

static void take_own(int made, int freed) {
  MPI_Comm own[100];
  for (int i = 0; i < made; ++i) MPI_Comm_dup(MPI_COMM_SELF, &own[i]);
  for (int i = 0; i < freed; ++i) MPI_Comm_free(&own[i]);
}

static void step_of(int step) {
  MPI_Request dropped;
  MPI_Datatype type;
  if (IS("lost") || (IS("rare") && step % 50 == 0) || (IS("rarer") && step % 100 == 0) || (IS("late") && step > 45))
    MPI_Comm_dup(WORLD, &lost); /* lost */
  for (int i = 0; IS("quadratic") && i < step / 16; ++i) MPI_Comm_dup(WORLD, &lost);
  if (IS("uneven") && (step * 2654435761U >> 13) % 3 != 0) MPI_Comm_dup(WORLD, &lost);
  if (IS("kept") || IS("callback") || IS("long-ending") || IS("sweep") || IS("big-ending")) keep();
  if ((IS("cache") && step <= 30) || (IS("large-cache") && step <= 400)) keep();
  if (IS("sweep") && step % 25 == 0) free_kept();
  if (IS("window") && step > 12) MPI_Comm_free(&kept[step % 12]);
  if (IS("window")) MPI_Comm_dup(WORLD, &kept[step % 12]);
  if (IS("one-rank") && (me == 1 || step == 1)) take_own(me == 1 ? 1 : 100, 0);
  if (IS("first-burst")) take_own(step == 1 ? 100 : 2, step == 1 ? 99 : 1);
  if (IS("two-tags")) exchange(1, 5000 + step), exchange(1, 10 * step);
  if (IS("dropped")) send_later(&dropped);
  if (IS("completed")) send_later(&requests[pending++]);
  if (IS("datatypes")) MPI_Type_contiguous(2, MPI_INT, &type);
  if (IS("hidden-tag")) exchange(1, 9000), exchange(1, 3 * step);
  if (IS("stairs")) send_first(8 + step / 50 * 8);
  if (IS("swelling")) send_first(4 * step);
  sum_over(WORLD);
}

int main(int argc, char** argv) {
  int key;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  habit = argv[1];
  const int steps = atoi(argv[2]);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_in_finalize, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Comm_free_keyval(&key);
  for (int level = 0; IS("set-up") && level < 40; ++level) keep(), sum_over(kept[level]);
  for (int slot = 0; IS("one-for-each") && slot < steps; ++slot) keep();

  for (int step = 1; step <= steps; ++step) step_of(step);

  for (int i = 0; IS("long-ending") && i < 500; ++i) sum_over(WORLD);
  for (int i = 0; IS("big-ending") && i < 100; ++i) keep();
  for (int i = 0; IS("window") && i < 12; ++i) MPI_Comm_free(&kept[i]);
  MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
  if (!IS("callback")) free_kept();
  return MPI_Finalize();
}
