/* process WHAT: things that a rank expects to have to itself, as a process does. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)

static void finalize(void) { MPI_Finalize(); }

static void on_fault(int number) {
  printf("caught signal %d\n", number);
  fflush(stdout);
  _exit(9);
}

static int deeper(int depth) {
  volatile char frame[4096] = {(char)depth};
  return depth < 0 ? 0 : deeper(depth + 1) + frame[0];
}

static void fill_shared_window(MPI_Aint bytes) {
  char* base;
  MPI_Win window;
  signal(SIGSEGV, on_fault);
  signal(SIGBUS, on_fault);
  MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, &base, &window);
  memset(base, 1, (size_t)bytes); /* the touch */
}

static void send_buffered(int me) {
  enum { kBytes = 100000 };
  static char data[kBytes], room[2 * (kBytes + MPI_BSEND_OVERHEAD)];
  MPI_Buffer_attach(room, sizeof room);
  for (int i = 0; me == 0 && i < 2; ++i) MPI_Bsend(data, kBytes, MPI_BYTE, 1, 0, WORLD);
  MPI_Barrier(WORLD);
  for (int i = 0; me == 1 && i < 2; ++i) MPI_Recv(data, kBytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void settle_down(int me) {
  char name[16];
  snprintf(name, sizeof name, "%d", me);
  if (me > 0 && (mkdir(name, 0777) != 0 || chdir(name) != 0 || !freopen("log", "w", stdout))) exit(1);
  if (me > 0) setenv("WHO", name, 1);
  if (me == 2) fclose(stderr);
  MPI_Barrier(WORLD);
  printf("%s %d\n", getenv("WHO") != NULL ? getenv("WHO") : "nobody", access("log", F_OK));
  MPI_Barrier(WORLD);
  fprintf(stderr, "<%d>", me);
}

/* Each rank polls its send for a while, as it would between pieces of work, and then receives. */
static void overlap(int me, int ranks) {
  static char out[100000], in[100000];
  MPI_Request request;
  MPI_Isend(out, sizeof out, MPI_BYTE, (me + 1) % ranks, 0, WORLD, &request);
  for (int i = 0, done = 0; i < 20000 && !done; ++i) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Recv(in, sizeof in, MPI_BYTE, (me + ranks - 1) % ranks, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  int me, status = 0;
  MPI_Init(&argc, &argv);
  atexit(finalize);
  MPI_Comm_rank(WORLD, &me);
  if (IS("random")) {
    srand(7);
    MPI_Barrier(WORLD);
    printf("%d\n", rand());
  }
  if (IS("fork") && fork() == 0) _exit(5);
  if (IS("fork") && (wait(&status) < 0 || WEXITSTATUS(status) != 5)) return 1;
  if (IS("stack") && me == 1) return deeper(0);
  if (IS("touch")) fill_shared_window(80 << 20);
  if (IS("settle")) settle_down(me);
  if (IS("overlap")) overlap(me, atoi(argv[2]));
  if (IS("count")) MPI_Send(&me, atoi(argv[2]), MPI_BYTE, 0, 0, WORLD);
  if (IS("bsend")) send_buffered(me);
  if (IS("block")) {
    const size_t bytes = (size_t)atoi(argv[2]) << 20;
    volatile char* block = malloc(bytes);
    block[0] = 1;
    block[bytes - (64 << 20)] = 2;
    printf("%d\n", block[0]);
  }
  return 0;
}
