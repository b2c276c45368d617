/* hidden_requests WINDOW CALL COUNT: so many one-sided calls in one epoch, or open collectives if WINDOW is "none". */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int values[64];

static void open_collectives(int count) {
  MPI_Request* requests = malloc((size_t)count * sizeof *requests);
  int* sums = calloc((size_t)count, sizeof *sums);
  for (int i = 0; i < count; ++i) MPI_Iallreduce(values, &sums[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  free(sums);
  free(requests);
}

static void one_epoch(const char* kind, const char* call, int count, int rank) {
  MPI_Win window;
  void* memory;
  if (strcmp(kind, "allocate") == 0) MPI_Win_allocate(sizeof values, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  if (strcmp(kind, "shared") == 0) MPI_Win_allocate_shared(sizeof values, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  if (strcmp(kind, "create") == 0) MPI_Win_create(values, sizeof values, 4, MPI_INFO_NULL, WORLD, &window);
  MPI_Datatype pair;
  MPI_Type_vector(2, 1, strcmp(call, "put_with_gaps") == 0 ? 2 : 1, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  MPI_Win_lock_all(0, window);
  for (int i = 0; rank == 0 && i < count; ++i) {
    if (strncmp(call, "put", 3) == 0)
      MPI_Put(values, 2, MPI_INT, 1, 0, 1, pair, window);
    else
      MPI_Accumulate(values, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window);
    if (strcmp(call, "flushed") == 0) MPI_Win_flush_local(1, window);
  }
  MPI_Win_unlock_all(window);
  MPI_Type_free(&pair);
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (strcmp(argv[1], "none") == 0)
    open_collectives(atoi(argv[3]));
  else
    one_epoch(argv[1], argv[2], atoi(argv[3]), rank);
  MPI_Finalize();
  return 0;
}
