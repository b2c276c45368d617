/* What one live object of each kind named in the arguments adds to a rank's memory.
   Each rank prints a line for each kind: the kind and the resident bytes.
   Nothing is freed until the end, so that no kind is built in the memory of another. */
#include "progress.h"

#include <string.h>
#include <sys/prctl.h>

#define WORLD MPI_COMM_WORLD

/* Libraries grow their pools in blocks, so each count must be whole blocks. POOL_BLOCK is that of communicators.
   The warm-up takes the objects that a library has ready, and the heap that it freed while it started. */
#ifndef POOL_BLOCK
#define POOL_BLOCK 1024
#endif
enum { kFew = POOL_BLOCK, kMany = 32768, kWarmUpShare = 2 };
enum { kUsedCommunicators = 256 }; /* Intel MPI runs collectives on at most 454. */
enum { kMostRanks = 64 };
enum { kDeliveredTag, kUnsentTag };

static int rank, ranks, buffer;
static MPI_Comm communicators[kFew + kFew / kWarmUpShare];
static MPI_Win windows[kFew + kFew / kWarmUpShare];
static int communicators_made, communicators_used, windows_made;

static int next_rank(void) { return (rank + 1) % ranks; }

static void communicator(void) { MPI_Comm_dup(WORLD, &communicators[communicators_made++]); }

static void first_allreduce(void) {
  if (communicators_used == communicators_made) give_up("first-allreduce must follow communicator");
  MPI_Allreduce(MPI_IN_PLACE, &buffer, 1, MPI_INT, MPI_SUM, communicators[communicators_used++]);
}

static void request(void) {
  MPI_Request made;
  MPI_Irecv(&buffer, 1, MPI_INT, next_rank(), kUnsentTag, WORLD, &made);
}

static void persistent_request(void) {
  MPI_Request made;
  MPI_Recv_init(&buffer, 1, MPI_INT, next_rank(), kUnsentTag, WORLD, &made);
}

/* The message is received at once, so that only the request stays. */
static void dropped_send(void) {
  MPI_Request made;
  MPI_Isend(&rank, 1, MPI_INT, next_rank(), kDeliveredTag, WORLD, &made);
  MPI_Recv(&buffer, 1, MPI_INT, MPI_ANY_SOURCE, kDeliveredTag, WORLD, MPI_STATUS_IGNORE);
}

static void datatype(void) {
  MPI_Datatype made;
  MPI_Type_vector(4, 2, 3, MPI_INT, &made);
  MPI_Type_commit(&made);
}

static void contiguous_datatype(void) {
  MPI_Datatype made;
  MPI_Type_contiguous(4, MPI_INT, &made);
  MPI_Type_commit(&made);
}

/* All ranks in reverse, which is not a group that the library has already. */
static void group(void) {
  static MPI_Group world = MPI_GROUP_NULL;
  if (world == MPI_GROUP_NULL) MPI_Comm_group(WORLD, &world);
  int members[kMostRanks];
  for (int member = 0; member < ranks; ++member) members[member] = ranks - 1 - member;
  MPI_Group made;
  MPI_Group_incl(world, ranks, members, &made);
}

static void reduce_nothing(void* in, void* out, int* count, MPI_Datatype* type) {}

static void operation(void) {
  MPI_Op made;
  MPI_Op_create(reduce_nothing, 1, &made);
}

static void info(void) {
  MPI_Info made;
  MPI_Info_create(&made);
  MPI_Info_set(made, "key", "value");
}

static void ignore_error(MPI_Comm* on, int* error, ...) {}

static void error_handler(void) {
  MPI_Errhandler made;
  MPI_Comm_create_errhandler(ignore_error, &made);
}

static void keyval(void) {
  int made;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &made, NULL);
}

static void window(void) { MPI_Win_create(&buffer, sizeof buffer, 1, MPI_INFO_NULL, WORLD, &windows[windows_made++]); }

static void file(void) {
  MPI_File made;
  check(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &made));
}

static const struct Kind {
  const char* name;
  void (*make)(void);
  int count;
} kKinds[] = {
    {"communicator", communicator, kFew},
    {"first-allreduce", first_allreduce, kUsedCommunicators},
    {"request", request, kMany},
    {"persistent-request", persistent_request, kMany},
    {"dropped-send", dropped_send, kMany},
    {"datatype", datatype, kMany},
    {"contiguous-datatype", contiguous_datatype, kMany},
    {"group", group, kMany},
    {"operation", operation, kMany},
    {"info", info, kMany},
    {"error-handler", error_handler, kMany},
    {"keyval", keyval, kMany},
    {"window", window, kFew},
    {"file", file, kFew},
};

static const struct Kind* kind_named(const char* name) {
  for (size_t index = 0; index < sizeof kKinds / sizeof *kKinds; ++index)
    if (strcmp(kKinds[index].name, name) == 0) return &kKinds[index];
  give_up("no such kind");
  return NULL;
}

/* Private pages, and this rank's part of shared ones. Pages of code are left out. */
static double resident_bytes(void) {
  FILE* totals = fopen("/proc/self/smaps_rollup", "r");
  if (totals == NULL) give_up("/proc/self/smaps_rollup cannot be read");
  double sum = 0, kibibytes;
  for (char line[256]; fgets(line, sizeof line, totals) != NULL;)
    if (sscanf(line, "Pss_Anon: %lf", &kibibytes) == 1 || sscanf(line, "Pss_Shmem: %lf", &kibibytes) == 1)
      sum += kibibytes;
  fclose(totals);
  return sum * 1024;
}

/* The barrier keeps a faster rank's later work out of the reading that follows. */
static void make(const struct Kind* kind, int count, volatile struct Progress* progress) {
  MPI_Barrier(WORLD);
  for (int made = 0; made < count; ++made, ++progress->round) kind->make();
  MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* Huge pages would grow the heap in steps of 2 MiB. */
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  if (ranks > kMostRanks) give_up("too many ranks");
  volatile struct Progress* progress = progress_of(rank);
  for (int argument = 1; argument < argc; ++argument) {
    const struct Kind* kind = kind_named(argv[argument]);
    *progress = (struct Progress){argument, 0};
    make(kind, kind->count / kWarmUpShare, progress);
    const double before = resident_bytes();
    make(kind, kind->count, progress);
    printf("bytes %s %.1f\n", kind->name, (resident_bytes() - before) / kind->count);
    fflush(stdout);
  }
  MPI_Barrier(WORLD); /* All figures come before the warnings about what was never freed. */
  /* MPICH 4.0.2 fails in MPI_Finalize with live windows. */
  for (int index = 0; index < windows_made; ++index) MPI_Win_free(&windows[index]);
  MPI_Finalize();
  return 0;
}
