/* holding HABIT STEPS: ways to hold on to handles, some wrong on purpose and some that only look so. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(habit, name) == 0)

static int me, ranks, value;
static MPI_Comm kept[20000];

static void sum_over(MPI_Comm comm) { MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, comm); }

static MPI_Comm duplicate(void) {
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm); /* the helper */
  return comm;
}

static void short_lived(void) {
  MPI_Comm few[3];
  for (int i = 0; i < 3; ++i) MPI_Comm_split(WORLD, 0, me, &few[i]);
  for (int i = 0; i < 3; ++i) MPI_Comm_free(&few[i]);
}

static void exchange(int wait) {
  MPI_Request requests[2];
  int in;
  MPI_Isend(&value, 1, MPI_INT, (me + 1) % ranks, 0, WORLD, &requests[0]); /* the send */
  MPI_Irecv(&in, 1, MPI_INT, (me + ranks - 1) % ranks, 0, WORLD, &requests[1]);
  MPI_Waitall(wait ? 2 : 1, requests + !wait, MPI_STATUSES_IGNORE);
}

static void pin(void) {
  MPI_Request request;
  MPI_Comm comm = duplicate();
  MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, &request); /* the pin */
  MPI_Comm_free(&comm);
}

static void nest(void) {
  MPI_Datatype inner, outer;
  MPI_Type_contiguous(2, MPI_INT, &inner); /* the inner type */
  MPI_Type_vector(2, 1, 2, inner, &outer); /* the outer type */
  MPI_Type_free(&inner);
}

static void inspect(void) {
  int counts[3];
  MPI_Aint none;
  MPI_Datatype inner, outer, part;
  MPI_Type_contiguous(2, MPI_INT, &inner);
  MPI_Type_vector(2, 1, 2, inner, &outer);
  MPI_Type_free(&inner);
  MPI_Type_get_contents(outer, 3, 0, 1, counts, &none, &part); /* the query */
  MPI_Type_free(&outer);
}

static void step_of(const char* habit, int step) {
  if (IS("steady") || IS("epilogue") || IS("two-rates")) sum_over(duplicate()); /* every step */
  if (IS("seventh") && step % 7 == 3) duplicate();
  if (IS("two-rates") && step % 10 == 0) duplicate(); /* every tenth step */
  if (IS("cache") && step < 20) kept[step] = duplicate();
  if (IS("late-cache") && step < 44) kept[step] = duplicate();
  if (IS("doubling") && (step & (step - 1)) == 0) duplicate();
  if (IS("pinned")) pin();
  if (IS("nested")) nest();
  if (IS("inspected")) inspect();
  if (IS("unwanted")) MPI_Send(&value, 1, MPI_INT, (me + 1) % ranks, 77, WORLD);
  short_lived();
  exchange(!IS("requests"));
  sum_over(WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &ranks);
  const char* habit = argv[1];
  const int steps = atoi(argv[2]);
  MPI_Comm pool[40];
  for (int i = 0; i < 40; ++i) MPI_Comm_dup(WORLD, &pool[i]); /* the pool */

  if (IS("demand")) {
    for (int i = 0; i < steps; ++i) MPI_Comm_dup(WORLD, &kept[i]); /* all at once */
    for (int i = 0; i < steps; ++i) MPI_Comm_free(&kept[i]);
  } else if (IS("copied-demand")) {
    for (int i = 0; i < steps; ++i) kept[i] = duplicate();
    for (int i = 0; i < steps; ++i) MPI_Comm_free(&kept[i]);
  } else if (IS("flood")) { /* rank 1 takes the last message first */
    for (int i = 0; me == 0 && i <= steps; ++i) MPI_Send(&i, 1, MPI_INT, 1, i == steps, WORLD); /* the flood */
    for (int i = 0; me == 1 && i <= steps; ++i) MPI_Recv(&value, 1, MPI_INT, 0, i == 0, WORLD, MPI_STATUS_IGNORE);
  } else if (IS("stream")) { /* and here it keeps up */
    for (int i = 0; me != 0 && i < steps; ++i) MPI_Send(&i, 1, MPI_INT, 0, 0, WORLD);
    for (int i = 0; me == 0 && i < steps * (ranks - 1); ++i)
      MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
  } else {
    for (int step = 0; step < steps; ++step) step_of(habit, step);
  }

  for (int i = 0; IS("epilogue") && i < 40; ++i) MPI_Bcast(&value, 1, MPI_INT, 0, pool[i]);
  for (int i = 0; !IS("pool") && i < 40; ++i) MPI_Comm_free(&pool[i]);
  return MPI_Finalize();
}
