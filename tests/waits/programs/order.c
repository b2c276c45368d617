/* order MODE: programs whose course depends on how far the other rank has come. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
enum { kLarge = 100000 };

static int rank;
static char first[kLarge], second[kLarge];

/* Rank 1 receives only once rank 0, after its send, has raised a flag in a window. */
static void flag(void) {
  static _Alignas(16) int exposed;
  int value = rank == 0;
  MPI_Win window;
  MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &window);
  MPI_Win_lock_all(0, window);
  if (rank == 0) {
    MPI_Send(first, kLarge, MPI_CHAR, 1, 0, WORLD);
    MPI_Accumulate(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, window);
    MPI_Win_flush(1, window);
  }
  while (value == 0) {
    MPI_Fetch_and_op(NULL, &value, MPI_INT, 1, 0, MPI_NO_OP, window);
    MPI_Win_flush(1, window);
  }
  if (rank == 1) MPI_Recv(first, kLarge, MPI_CHAR, 0, 0, WORLD, IGNORE);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

/* The cancel succeeds only if rank 0 is still held in its first send. */
static void cancel(void) {
  MPI_Request request;
  MPI_Status status;
  int cancelled;
  if (rank == 0) {
    MPI_Send(first, kLarge, MPI_CHAR, 1, 1, WORLD);
    MPI_Send(second, kLarge, MPI_CHAR, 1, 2, WORLD);
    return;
  }
  MPI_Irecv(second, kLarge, MPI_CHAR, 0, 2, WORLD, &request);
  sleep(1);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  MPI_Recv(first, kLarge, MPI_CHAR, 0, 1, WORLD, IGNORE);
  if (cancelled) MPI_Recv(second, kLarge, MPI_CHAR, 0, 2, WORLD, IGNORE);
}

/* Rank 0 reads what the late rank 1 writes, with nothing but the collective write between them. */
static void file(void) {
  MPI_File shared;
  int value = 7;
  MPI_File_open(WORLD, "order.dat", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &shared);
  if (rank == 1) sleep(1);
  MPI_File_write_at_all(shared, rank * sizeof value, &value, 1, MPI_INT, IGNORE);
  value = 0;
  MPI_File_read_at_all(shared, (rank ^ 1) * sizeof value, &value, 1, MPI_INT, IGNORE);
  if (value != 7) MPI_Abort(WORLD, 1);
  MPI_File_close(&shared);
}

/* Rank 1 polls for a message that is sent after a large broadcast. */
static void probe(void) {
  for (int found = rank == 0; !found;) MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
  if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE);
  MPI_Bcast(first, kLarge, MPI_CHAR, 0, WORLD);
  if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
}

/* Rank 1 has no context id left for a duplicate of an intercommunicator, whose sides each pick their own. */
static void exhausted(void) {
  MPI_Comm both, copy;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, rank ^ 1, 0, &both);
  for (int i = 0; rank == 1 && i < 2044; ++i) MPI_Comm_dup(MPI_COMM_SELF, &copy);
  MPI_Comm_dup(both, &copy);
  puts("returned");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (strcmp(argv[1], "flag") == 0) flag();
  if (strcmp(argv[1], "cancel") == 0) cancel();
  if (strcmp(argv[1], "file") == 0) file();
  if (strcmp(argv[1], "probe") == 0) probe();
  if (strcmp(argv[1], "exhausted") == 0) exhausted();
  return MPI_Finalize();
}
