/* Which calls wait for a rank that has yet to enter them. Each rank is the late one in turn.
   Prints a line for each call and late rank: the call, the late rank, and a bit for each rank that waited for it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
enum { kBytes = 4 << 20 };
static const double kLateSeconds = 0.1;

static int rank, ranks, late, waiting;
static MPI_Comm reports;
static char *out, *in;

/* The late rank stays inside MPI, so that the library can make progress for the others. */
static void be_late(void) {
  MPI_Barrier(reports);
  if (rank != late) return;
  waiting = ((1 << ranks) - 1) ^ (1 << late);
  for (const double start = MPI_Wtime(); waiting != 0 && MPI_Wtime() - start < kLateSeconds;) {
    int found;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, reports, &found, &status);
    if (found) {
      MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, 0, reports, IGNORE);
      waiting ^= 1 << status.MPI_SOURCE;
    } else {
      usleep(300);
    }
  }
}

static void report(const char* call, const char* variant) {
  if (rank != late) {
    MPI_Send(NULL, 0, MPI_INT, late, 0, reports);
    return;
  }
  for (int other = 0; other < ranks; ++other)
    if (waiting >> other & 1) MPI_Recv(NULL, 0, MPI_INT, other, 0, reports, IGNORE);
  printf("late %s/%s %d %d\n", call, variant, late, waiting);
  fflush(stdout);
}

#define MEASURE(call, variant, before, calls, after)                                                                   \
  for (late = 0; late < ranks; ++late) {                                                                               \
    before;                                                                                                            \
    be_late();                                                                                                         \
    calls;                                                                                                             \
    report(call, variant);                                                                                             \
    after;                                                                                                             \
  }

static MPI_File open_new_file(void) {
  static int opened;
  char name[32];
  MPI_File file;
  snprintf(name, sizeof name, "file%d", opened++);
  MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  return file;
}

static void measure_files(MPI_Info hint) {
  MPI_File file;
  MPI_Request request;
  MEASURE("open", "file", , file = open_new_file(), MPI_File_close(&file))
  MEASURE("close", "file", file = open_new_file(), MPI_File_close(&file), )
#define ON_FILE(call, calls)                                                                                           \
  MEASURE(call, "file", file = open_new_file(); MPI_File_set_size(file, 4096), calls, MPI_File_close(&file))
  ON_FILE("set_size", MPI_File_set_size(file, 4096))
  ON_FILE("preallocate", MPI_File_preallocate(file, 8192))
  ON_FILE("set_view", MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL))
  ON_FILE("set_info", MPI_File_set_info(file, hint))
  ON_FILE("set_atomicity", MPI_File_set_atomicity(file, 1))
  ON_FILE("sync", MPI_File_sync(file))
  ON_FILE("seek_shared", MPI_File_seek_shared(file, 0, MPI_SEEK_SET))
  ON_FILE("write_at_all", MPI_File_write_at_all(file, rank * 4, out, 4, MPI_CHAR, IGNORE))
  ON_FILE("read_all", MPI_File_read_all(file, in, 4, MPI_CHAR, IGNORE))
  ON_FILE("write_ordered", MPI_File_write_ordered(file, out, 4, MPI_CHAR, IGNORE))
  ON_FILE("split_write", MPI_File_write_all_begin(file, out, 4, MPI_CHAR); MPI_File_write_all_end(file, out, IGNORE))
  ON_FILE("iwrite_at_all", MPI_File_iwrite_at_all(file, rank * 4, out, 4, MPI_CHAR, &request);
          MPI_Wait(&request, IGNORE))
}

static MPI_Win new_window(int allocated) {
  MPI_Win window;
  void* base;
  if (allocated)
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &base, &window);
  else
    MPI_Win_create(in, 64, 1, MPI_INFO_NULL, WORLD, &window);
  return window;
}

static void measure_windows(int allocated, MPI_Info hint) {
  const char* variant = allocated ? "allocated" : "created";
  const int peer = rank ^ 1;
  MPI_Group everyone, other;
  MPI_Win window;
  MPI_Comm_group(WORLD, &everyone);
  MPI_Group_incl(everyone, 1, &peer, &other);
  MEASURE("free", variant, window = new_window(allocated), MPI_Win_free(&window), )
#define ON_WINDOW(call, before, calls, after)                                                                          \
  MEASURE(call, variant, window = new_window(allocated); before, calls, after; MPI_Win_free(&window))
  ON_WINDOW("set_info", , MPI_Win_set_info(window, hint), )
  ON_WINDOW("fence", , MPI_Win_fence(0, window), MPI_Win_fence(MPI_MODE_NOSUCCEED, window))
  ON_WINDOW("first_fence", , MPI_Win_fence(MPI_MODE_NOPRECEDE, window), MPI_Win_fence(MPI_MODE_NOSUCCEED, window))
  ON_WINDOW("post", , MPI_Win_post(other, 0, window), MPI_Win_start(other, 0, window); MPI_Win_complete(window);
            MPI_Win_wait(window))
  ON_WINDOW("start", , MPI_Win_post(other, 0, window); MPI_Win_start(other, 0, window), MPI_Win_complete(window);
            MPI_Win_wait(window))
  ON_WINDOW("complete", , MPI_Win_post(other, 0, window); MPI_Win_start(other, 0, window);
            MPI_Win_complete(window), MPI_Win_wait(window))
  ON_WINDOW("lock", if (rank == late) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, late, 0, window),
            rank == late ? MPI_Win_unlock(late, window) : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, late, 0, window),
            if (rank != late) MPI_Win_unlock(late, window))
  ON_WINDOW("unlock", if (rank == late) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, late, 0, window),
            if (rank != late) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, late, 0, window);
            MPI_Win_unlock(late, window), )
  MPI_Group_free(&other);
  MPI_Group_free(&everyone);
}

static void measure_messages(int bytes, const char* variant) {
  const int peer = rank ^ 1;
  MPI_Comm one_way;
  void* buffer = malloc(kBytes);
  int size;
  MPI_Dist_graph_create_adjacent(WORLD, rank == 1, &peer, MPI_UNWEIGHTED, rank == 0, &peer, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &one_way);
  MEASURE("neighbors", variant, , MPI_Neighbor_allgather(out, bytes, MPI_CHAR, in, bytes, MPI_CHAR, one_way), )
  MEASURE("detach", variant, MPI_Buffer_attach(buffer, kBytes),
          rank == late ? MPI_Recv(in, bytes, MPI_CHAR, peer, 0, WORLD, IGNORE)
                       : MPI_Bsend(out, bytes, MPI_CHAR, peer, 0, WORLD);
          MPI_Buffer_detach(&buffer, &size), )
  MPI_Comm_free(&one_way);
  free(buffer);
}

int main(int argc, char** argv) {
  MPI_Comm copy;
  MPI_Info hint;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  MPI_Comm_dup(WORLD, &reports);
  MPI_Info_create(&hint);
  MPI_Info_set(hint, "access_style", "random");
  out = calloc(1, kBytes);
  in = calloc(1, kBytes);

  measure_files(hint);
  MEASURE("free", "communicator", MPI_Comm_dup(WORLD, &copy), MPI_Comm_free(&copy), )
  MEASURE("disconnect", "communicator", MPI_Comm_dup(WORLD, &copy), MPI_Comm_disconnect(&copy), )
  MEASURE("set_info", "communicator", MPI_Comm_dup(WORLD, &copy), MPI_Comm_set_info(copy, hint), MPI_Comm_free(&copy))
  if (ranks == 2) {
    measure_windows(0, hint);
    measure_windows(1, hint);
    measure_messages(4, "4");
    measure_messages(6000, "6000");
    measure_messages(12000, "12000");
    measure_messages(2000000, "2000000");
  }
  MPI_Info_free(&hint);
  MPI_Comm_free(&reports);
  return MPI_Finalize();
}
