/* The work that ./dev bench times. Usage: work KIND COUNT */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { FACE = 1024, BLOCK = 16 };
static int rank, ranks;

static void ring(int steps) {
  double out = rank, in = 0, sum = 0;
  for (int step = 0; step < steps; ++step) {
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&in, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
}

/* Faces of 8 KiB are eager in some libraries and not in others, so a survey needs several schedules. */
static void halo(int steps) {
  double(*faces)[FACE] = calloc(12, sizeof *faces);
  const int strides[3] = {1, 4, 16};
  for (int step = 0; step < steps; ++step) {
    MPI_Request requests[12];
    for (int face = 0; face < 6; ++face) {
      const int shift = face % 2 == 0 ? strides[face / 2] : 16 * ranks - strides[face / 2];
      MPI_Irecv(faces[face], FACE, MPI_DOUBLE, (rank + 16 * ranks - shift) % ranks, face, MPI_COMM_WORLD,
                &requests[face]);
      MPI_Isend(faces[6 + face], FACE, MPI_DOUBLE, (rank + shift) % ranks, face, MPI_COMM_WORLD, &requests[6 + face]);
    }
    MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
  }
  free(faces);
}

static void collectives(int steps) {
  double mine[BLOCK] = {0}, sum[BLOCK], *all = calloc((size_t)ranks, sizeof mine);
  for (int step = 0; step < steps; ++step) {
    MPI_Bcast(mine, BLOCK, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Scatter(all, BLOCK, MPI_DOUBLE, mine, BLOCK, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Allreduce(mine, sum, BLOCK, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Gather(sum, BLOCK, MPI_DOUBLE, all, BLOCK, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  free(all);
}

static void sendrecv(int steps) {
  int out = 0, in;
  for (int step = 0; step < steps; ++step)
    MPI_Sendrecv(&out, 1, MPI_INT, 1 - rank, 0, &in, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void waitall(int steps) {
  int out = 0, in;
  for (int step = 0; step < steps; ++step) {
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

static void ping_pong(int turns) {
  int ball = 0;
  for (int turn = 0; turn < turns; ++turn)
    if (turn % 2 == rank)
      MPI_Send(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    else
      MPI_Recv(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void touch(int mebibytes) {
  char* block = malloc((size_t)mebibytes << 20);
  memset(block, 1, (size_t)mebibytes << 20);
  MPI_Bcast(block, 1, MPI_CHAR, 0, MPI_COMM_WORLD); /* Or the compiler would leave the memset out. */
  free(block);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(int);
  } kinds[] = {{"ring", ring},       {"halo", halo},   {"collectives", collectives}, {"sendrecv", sendrecv},
               {"waitall", waitall}, {"touch", touch}, {"ping-pong", ping_pong}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; ++i)
    if (strcmp(argv[1], kinds[i].name) == 0) kinds[i].run(atoi(argv[2]));
  MPI_Finalize();
  return 0;
}
