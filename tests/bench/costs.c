/* Loops whose cost should be linear. Usage: costs KIND COUNT */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
static int rank, ranks, out, in;

static void ring(int count) {
  for (int i = 0; i < count; ++i) {
    MPI_Sendrecv(&out, 1, MPI_INT, (rank + 1) % ranks, 0, &in, 1, MPI_INT, (rank + ranks - 1) % ranks, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, WORLD);
  }
}

/* Without optimisation, each number takes a call stack of its own. */
static void descend(int depth, int number) {
  MPI_Datatype pair;
  if (depth == 0)
    MPI_Type_contiguous(2, MPI_INT, &pair);
  else if (number % 2 == 0)
    descend(depth - 1, number / 2);
  else
    descend(depth - 1, (number - 1) / 2);
}

static void stacks(int count) {
  for (int i = 0; i < count; ++i) descend(16, i);
}

static void master_and_workers(int count) {
  for (int task = 0; rank > 0 && task >= 0;) {
    MPI_Send(&out, 1, MPI_INT, 0, 1, WORLD);
    MPI_Recv(&task, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
  for (int left = count * ranks; rank == 0 && left > 1 - ranks;) {
    MPI_Status status;
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status);
    if (!found) continue;
    MPI_Recv(&in, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
    --left;
    MPI_Send(&left, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD);
  }
}

static void sparse_exchange(int count) {
  for (int i = 0; i < count; ++i) {
    MPI_Request sends[2], barrier = MPI_REQUEST_NULL;
    for (int k = 0; k < 2; ++k) MPI_Issend(&out, 1, MPI_INT, (rank + 1 + k) % ranks, i, WORLD, &sends[k]);
    for (int found, sent = 0, done = 0; !done;) {
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, i, WORLD, &found, &status);
      if (found) MPI_Recv(&in, 1, MPI_INT, status.MPI_SOURCE, i, WORLD, &status);
      if (sent) {
        MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
        continue;
      }
      MPI_Testall(2, sends, &sent, MPI_STATUSES_IGNORE);
      if (sent) MPI_Ibarrier(WORLD, &barrier);
    }
  }
}

static void waitany(int count) {
  MPI_Request* requests = calloc((size_t)count, sizeof *requests);
  for (int i = 0; rank == 0 && i < count; ++i) MPI_Irecv(&in, 1, MPI_INT, 1, i, WORLD, &requests[i]);
  for (int i = 0, index; rank == 0 && i < count; ++i) MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
  for (int i = 0; rank == 1 && i < count; ++i) MPI_Send(&out, 1, MPI_INT, 0, i, WORLD);
  free(requests);
}

static void split(int count) {
  for (MPI_Comm half; count-- > 0; MPI_Comm_free(&half)) MPI_Comm_split(WORLD, rank % 2, rank, &half);
}

static void fence(int count) {
  MPI_Win window;
  MPI_Win_create(&in, sizeof in, sizeof in, MPI_INFO_NULL, WORLD, &window);
  for (MPI_Win_fence(0, window); count-- > 0; MPI_Win_fence(0, window))
    MPI_Put(&out, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, window);
  MPI_Win_free(&window);
}

static void iallreduce(int count) {
  for (MPI_Request request; count-- > 0; MPI_Wait(&request, MPI_STATUS_IGNORE))
    MPI_Iallreduce(&out, &in, 1, MPI_INT, MPI_SUM, WORLD, &request);
}

static void to_nobody(int count) {
  for (MPI_Request request; count-- > 0;) MPI_Isend(&out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
}

static void broadcast(int count) {
  while (count-- > 0) MPI_Bcast(&out, 1, MPI_INT, 0, WORLD);
}

static void reduce(int count) {
  while (count-- > 0) MPI_Reduce(&out, &in, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(int);
  } kinds[] = {{"ring", ring},
               {"stacks", stacks},
               {"workers", master_and_workers},
               {"sparse", sparse_exchange},
               {"waitany", waitany},
               {"split", split},
               {"fence", fence},
               {"iallreduce", iallreduce},
               {"to-nobody", to_nobody},
               {"broadcast", broadcast},
               {"reduce", reduce}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; ++i)
    if (strcmp(argv[1], kinds[i].name) == 0) kinds[i].run(atoi(argv[2]));
  return MPI_Finalize();
}
