/* crossing CALL BYTES [behind]: a message crosses a call, so the program hangs if both of them wait.
   Rank 0 sends and then makes the call, while rank 1 makes the call and then receives.
   With `behind`, rank 0 makes the call and then sends, while rank 1 receives and then makes the call. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char** argv) {
  int rank, ranks, size, periodic = 1, value = 0, values[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  const int bytes = atoi(argv[2]), behind = argc > 3, peer = rank ^ 1;
  char* data = calloc(1, bytes);
  void* buffer = malloc(bytes + 1000);

  MPI_Comm ring;
  MPI_Win window;
  MPI_File file;
  MPI_Group everyone, other;
  MPI_Cart_create(WORLD, 1, &ranks, &periodic, 0, &ring);
  MPI_Win_create(values, sizeof values, 1, MPI_INFO_NULL, WORLD, &window);
  MPI_File_open(WORLD, "crossing.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_Comm_group(WORLD, &everyone);
  MPI_Group_incl(everyone, 1, &peer, &other);
  if (IS("lock") && rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Barrier(WORLD);

  if (IS("detach")) {
    MPI_Buffer_attach(buffer, bytes + 1000);
    MPI_Bsend(data, bytes, MPI_CHAR, peer, 1, WORLD);
    MPI_Buffer_detach(&buffer, &size);
    MPI_Recv(data, bytes, MPI_CHAR, peer, 1, WORLD, IGNORE);
  }
  if (rank == 0 && !behind) MPI_Send(data, bytes, MPI_CHAR, 1, 0, WORLD);
  if (rank == 1 && behind) MPI_Recv(data, bytes, MPI_CHAR, 0, 0, WORLD, IGNORE);

  if (IS("neighbors")) MPI_Neighbor_allgather(&value, 1, MPI_INT, values, 1, MPI_INT, ring);
  if (IS("scatterv") || IS("scatterv_to_self")) {
    const int counts[2] = {IS("scatterv") ? 0 : 24000, IS("scatterv") ? 12000 : 4}, places[2] = {0, 0};
    static char blocks[2][24000];
    MPI_Scatterv(blocks[0], counts, places, MPI_CHAR, blocks[1], counts[rank], MPI_CHAR, 0, WORLD);
  }
  if (IS("truncated")) {
    MPI_Comm_set_errhandler(ring, MPI_ERRORS_RETURN);
    if (rank == 0) MPI_Send(values, 2, MPI_INT, 1, 0, ring);
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, ring, IGNORE);
  }
  if (IS("close")) MPI_File_close(&file);
  if (IS("sync")) MPI_File_sync(file);
  if (IS("write_all")) MPI_File_write_at_all(file, rank * 4, &value, 1, MPI_INT, IGNORE);
  if (IS("window_free")) MPI_Win_free(&window);
  if (IS("first_fence")) MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  if (IS("pscw") && rank == 0) {
    MPI_Win_post(other, 0, window);
    MPI_Win_wait(window);
  }
  if (IS("pscw") && rank == 1) {
    MPI_Win_start(other, 0, window);
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
  }
  if (IS("lock") && rank == 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  }
  if (IS("lock")) MPI_Win_unlock(0, window);

  if (rank == 1 && !behind) MPI_Recv(data, bytes, MPI_CHAR, 0, 0, WORLD, IGNORE);
  if (rank == 0 && behind) MPI_Send(data, bytes, MPI_CHAR, 1, 0, WORLD);

  if (IS("first_fence")) MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  if (file != MPI_FILE_NULL) MPI_File_close(&file);
  if (window != MPI_WIN_NULL) MPI_Win_free(&window);
  MPI_Group_free(&other);
  MPI_Group_free(&everyone);
  MPI_Comm_free(&ring);
  free(buffer);
  free(data);
  return MPI_Finalize();
}
