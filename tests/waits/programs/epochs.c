/* epochs MODE: one-sided programs whose results show whether the epochs were kept. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, ranks;
static _Alignas(16) int exposed; /* MPICH 4.0.2 misplaces accesses to a window that is less aligned. */
static MPI_Win window;

/* The origin starts and puts long before the target has written its own value and posted. */
static void early_put(void) {
  const int peer = rank ^ 1, value = 7;
  MPI_Group everyone, other;
  MPI_Comm_group(WORLD, &everyone);
  MPI_Group_incl(everyone, 1, &peer, &other);
  if (rank == 1) {
    MPI_Win_start(other, 0, window);
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Win_complete(window);
  } else {
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE);
    exposed = 1;
    MPI_Win_post(other, 0, window);
    MPI_Win_wait(window);
    printf("%d\n", exposed);
  }
  MPI_Group_free(&other);
  MPI_Group_free(&everyone);
}

/* Each rank adds 1 five times, with a pause between its read and its write. */
static void counter(void) {
  for (int round = 0; round < 5; ++round) {
    int value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    usleep(100);
    ++value;
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
  }
  MPI_Barrier(WORLD);
  if (rank == 0) printf("%d\n", exposed);
}

/* All ranks but the last take the lock over and over, until the last has had it once. */
static void spin(void) {
  const int is_last = rank == ranks - 1;
  if (is_last) usleep(1000);
  for (int value = is_last, done = 0; !done; done = value) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    if (is_last)
      MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    else
      MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
  }
  if (rank == 0) puts("released");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &window);
  if (strcmp(argv[1], "early_put") == 0) early_put();
  if (strcmp(argv[1], "counter") == 0) counter();
  if (strcmp(argv[1], "spin") == 0) spin();
  MPI_Win_free(&window);
  return MPI_Finalize();
}
