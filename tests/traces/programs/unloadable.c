/* Leaks communicators, after what its first argument names. The second is the count. */
#include <mpi.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void* barrier(void* unused) {
  MPI_Barrier(MPI_COMM_WORLD);
  return unused;
}

int main(int argc, char** argv) {
  int level, number = 0;
  MPI_Comm other;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_get_parent(&other);
  if (other != MPI_COMM_NULL) {
    MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
  }
  if (strcmp(argv[1], "spawn") == 0) {
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
    MPI_Send(&number, 1, MPI_INT, 0, 0, other);
    MPI_Comm_disconnect(&other);
  }
  if (strcmp(argv[1], "thread") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, barrier, NULL);
    pthread_join(thread, NULL);
  }
  for (int i = 0; i < atoi(argv[2]); ++i) MPI_Comm_dup(MPI_COMM_WORLD, &other); /* leaks */
  return MPI_Finalize();
}
