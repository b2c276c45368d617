/* job WHAT [N]: what the recorder has to cope with. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size, count;

static void duplicate(void) {
  for (int i = 0; i < count; ++i) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* leaks */
  }
}

static void ring(void) {
  for (int i = 0; i < count; ++i) {
    MPI_Request requests[2];
    int got, sum;
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&i, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
}

/* A halo without wrap-around, and with the tag that mpi4py gives by default. */
static void shift(void) {
  const int from = rank > 0 ? rank - 1 : MPI_PROC_NULL, to = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  int got = 0;
  MPI_Sendrecv(&rank, 1, MPI_INT, to, 3, &got, 1, MPI_INT, from, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(&got, 1, MPI_INT, to, 4, from, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Send(&rank, 1, MPI_INT, to, 5, MPI_COMM_WORLD);
  MPI_Probe(from, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(&got, 1, MPI_INT, from, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static int free_inner(MPI_Comm comm, int key, void* inner, void* state) { return MPI_Comm_free(inner); }

static void callback(void) {
  static MPI_Comm outer, inner;
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &outer);
  MPI_Comm_dup(outer, &inner);
  MPI_Comm_set_attr(outer, key, &inner);
  MPI_Comm_free(&outer);
  MPI_Comm_free_keyval(&key);
}

static MPI_Comm left_open[64];

static int sweep(MPI_Comm comm, int key, void* value, void* state) {
  for (int i = 0; i < 64; ++i) MPI_Comm_free(&left_open[i]);
  return MPI_SUCCESS;
}

static void leave_to_finalize(void) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sweep, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  for (int i = 0; i < 64; ++i) {
    MPI_Comm_dup(MPI_COMM_WORLD, &left_open[i]); /* swept */
    MPI_Barrier(left_open[i]);
  }
}

static void die_after_sweep(MPI_Comm* comm, int* error, ...) {
  sweep(*comm, 0, NULL, NULL);
  raise(SIGKILL);
}

static void sweep_in_fatal_call(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(die_after_sweep, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Bcast(&count, 1, MPI_INT, size, MPI_COMM_WORLD);
}

static void write_file(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void* converse(void* tag) {
  for (int i = 0; i < count; ++i) {
    MPI_Datatype type;
    int got;
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(&i, 1, type, 0, *(int*)tag, &got, 1, type, 0, *(int*)tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
  }
  return NULL;
}

static void threads(void) {
  pthread_t others[4];
  int tags[4] = {0, 1, 2, 3};
  for (int i = 0; i < 4; ++i) pthread_create(&others[i], NULL, converse, &tags[i]);
  for (int i = 0; i < 4; ++i) pthread_join(others[i], NULL);
}

static void memory(void) {
  MPI_Win window;
  char* part;
  void* volatile block = malloc(48 << 20); /* allocates */
  free(block);
  MPI_Alloc_mem(16 << 20, MPI_INFO_NULL, &part); /* asks MPI */
  MPI_Free_mem(part);
  MPI_Win_allocate_shared(4 << 20, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &part, &window);
  MPI_Win_free(&window);
}

#if MPI_VERSION < 4
int MPI_Bcast_c(void* buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm);
#endif
#pragma weak MPI_Bcast_c

/* As mpi4py does. */
static void use_what_there_is(void) {
  if (MPI_Bcast_c != NULL) MPI_Bcast_c(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (dlsym(RTLD_DEFAULT, "MPI_Bcast_c") == NULL) MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
#if MPI_VERSION >= 4
  MPI_Request request;
  MPI_Allreduce_init(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  MPI_Precv_init(&count, 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &request);
#endif
}

/* Its one tag is `count` below the bound, or else `count` itself. */
static void use_tag(int from_bound) {
  int *bound, found;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
  const int tag = from_bound ? *bound - count : count;
  MPI_Sendrecv_replace(&found, 1, MPI_INT, 0, tag, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void hang(void) {
  static char message[1 << 20];
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(message, sizeof message, MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD); /* hangs */
}

static void die(const char* how) {
  duplicate();
  if (rank == 1) usleep(200000); /* The others reach the barrier meanwhile, so only this rank dies between calls. */
  if (rank == 1 && strcmp(how, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 42); /* aborts */
  if (rank == 1) raise(strcmp(how, "crash") == 0 ? SIGSEGV : SIGKILL);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  const char* what = argv[1];
  int provided;
  MPI_Init_thread(&argc, &argv, strcmp(what, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  count = argc > 2 ? atoi(argv[2]) : 0;
  if (strcmp(what, "duplicate") == 0) {
    duplicate();
  } else if (strcmp(what, "ring") == 0) {
    ring();
  } else if (strcmp(what, "shift") == 0) {
    shift();
  } else if (strcmp(what, "traps") == 0) {
    callback();
    write_file();
    memory();
  } else if (strcmp(what, "threads") == 0) {
    threads();
  } else if (strstr(what, "sweep") != NULL) {
    leave_to_finalize();
    if (strcmp(what, "fatal-sweep") == 0) sweep_in_fatal_call();
  } else if (strcmp(what, "optional") == 0) {
    use_what_there_is();
  } else if (strstr(what, "tag") != NULL) {
    use_tag(strcmp(what, "top-tag") == 0);
  } else if (strcmp(what, "hang") == 0) {
    hang();
  } else {
    die(what);
  }
  MPI_Finalize();
  if (rank == 0) puts("done");
  return 0;
}
