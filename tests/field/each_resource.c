/* each_resource RESOURCE STEPS [STEPS_PER_RANK]: takes some more of one resource in every step, and keeps it. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(resource, name) == 0)

enum { PAGE = 4096, MOST_STEPS = 4096, LARGE = 1 << 20 };

static int rank;
static char buffer[MOST_STEPS * PAGE];

static void combine(void* in, void* out, int* count, MPI_Datatype* type) {}
static void ignore(MPI_Comm* comm, int* code, ...) {}

static void take_handle(const char* resource) {
  static MPI_Datatype type = MPI_INT;
  MPI_Group world, group;
  MPI_Op operation;
  MPI_Info info;
  MPI_Errhandler handler;
  int key;
  if (IS("datatypes")) MPI_Type_contiguous(2, MPI_INT, &type);
  if (IS("datatype-depth")) MPI_Type_contiguous(1, type, &type);
  if (IS("operations")) MPI_Op_create(combine, 1, &operation);
  if (IS("info-objects")) MPI_Info_create(&info);
  if (IS("error-handlers")) MPI_Comm_create_errhandler(ignore, &handler);
  if (IS("keyvals")) MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  if (IS("groups")) {
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &group);
    MPI_Group_free(&world);
  }
}

/* Rank 1 receives none of what rank 0 sends. */
static void take_message(const char* resource, int step) {
  MPI_Request request;
  if (rank != 0) return;
  if (IS("requests")) MPI_Irecv(buffer, 1, MPI_BYTE, 1, 0, WORLD, &request);
  if (IS("send-requests")) MPI_Issend(buffer, 1, MPI_BYTE, 1, 0, WORLD, &request);
  if (IS("eager-buffers") || IS("unexpected-messages")) MPI_Send(buffer, 100, MPI_BYTE, 1, 0, WORLD);
  if (IS("tags")) MPI_Send(buffer, 0, MPI_BYTE, MPI_PROC_NULL, 1000 * step, WORLD);
  if (IS("int32")) MPI_Send(buffer, (int)(step * 7000000U), MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
  if (IS("bsend-buffer")) {
    if (step == 1) MPI_Buffer_attach(buffer + LARGE, 300 * PAGE);
    MPI_Bsend(buffer, PAGE, MPI_BYTE, 1, 0, WORLD);
  }
}

static void take_memory(const char* resource, int step) {
  static MPI_Win window;
  char* volatile block;
  char* base;
  if (IS("node-memory") && rank == 0) block = malloc(LARGE);
  if (IS("registrations") || IS("locked-memory") || IS("memory-mappings"))
    MPI_Win_create(buffer, PAGE, 1, MPI_INFO_NULL, WORLD, &window);
  if (IS("shared-memory")) {
    MPI_Win_allocate_shared(rank == 0 ? PAGE : 0, 1, MPI_INFO_NULL, WORLD, &base, &window);
    if (rank == 0) *base = 1;
  }
  if (IS("window-attach")) {
    if (step == 1) MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, buffer + step * PAGE, 1);
  }
}

static void take_collective(const char* resource) {
  MPI_Comm comm;
  MPI_File file;
  if (IS("context-ids") || IS("collective-segments")) {
    MPI_Comm_dup(WORLD, &comm);
    MPI_Barrier(comm);
  }
  if (IS("file-descriptors") && rank == 0)
    MPI_File_open(MPI_COMM_SELF, "opened", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
}

int main(int argc, char** argv) {
  int ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  const int steps = atoi(argv[2]) + (argc > 3 ? atoi(argv[3]) * ranks : 0);
  for (int step = 1; step <= steps; ++step) {
    take_handle(argv[1]);
    take_message(argv[1], step);
    take_memory(argv[1], step);
    take_collective(argv[1]);
    MPI_Barrier(WORLD);
  }
  return MPI_Finalize();
}
