/* One line of a script, and what the interpreter's files share. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <string.h>

enum { kMostValues = 32, kSlots = 1024 };

struct List {
  int size, at[kMostValues];
};

/* RANK CALL FIELD=VALUE... A field that is left out is 0, or an empty list. */
struct Step {
  char call[48];
  int on;   /* The slot of the communicator, window or file. Slot 0 holds MPI_COMM_WORLD. */
  int slot; /* Where the call keeps its buffers and what it makes. With none, its data is checked when it returns. */
  int peer; /* The destination, root or target. */
  int source, tag, count, offset, color, key, exclusive;
  struct List list, second; /* Ranks, dimensions or the slots of requests. */
  struct List data, expect; /* The blocks to send and to receive, each as BYTES:KEY. */
  struct List verify;       /* The slots whose data has arrived when the call returns. */
  struct List place;        /* The size of the new communicator, and this rank's number in it. */
};

struct Slot {
  MPI_Comm comm;
  MPI_Win win;
  MPI_File file;
  MPI_Request request;
  MPI_Message message;
  unsigned char *send, *receive, *window;
  struct List expect;
  MPI_Aint window_starts[kMostValues];
  struct Layouts* layouts;
};

extern struct Slot slots[kSlots];

/* script.c */
bool parse_step(char* line, int rank, struct Step* step);

/* data.c. A block's bytes follow from its key, and the XOR of two blocks has the XOR of their keys. */
int total_bytes(const struct List* blocks);
void fill(unsigned char* bytes, const struct List* blocks);
void compare(const unsigned char* bytes, const struct List* blocks);

/* main.c */
_Noreturn void fail(const char* why);
bool succeeded(int error);
int rank_or_constant(int rank);
MPI_Group group_of(MPI_Group whole, const struct List* ranks);

/* Each of these carries out the step and returns true, if the call belongs to its chapter of the standard. */
bool point_to_point(const struct Step* step, struct Slot* on, struct Slot* own);
bool completion(const struct Step* step, struct Slot* on, struct Slot* own);
bool collective(const struct Step* step, struct Slot* on, struct Slot* own);
bool communicator(const struct Step* step, struct Slot* on, struct Slot* own);
bool one_sided(const struct Step* step, struct Slot* on, struct Slot* own);
bool file_access(const struct Step* step, struct Slot* on, struct Slot* own);

#define IS(name) (strcmp(step->call, #name) == 0)
#define CALL(name, ...)                                                                                                \
  if (strcmp(step->call, #name) == 0) return succeeded(name(__VA_ARGS__))

#if MPI_VERSION >= 4
#define CALL_SINCE_4 CALL
#else
#define CALL_SINCE_4(...) (void)0
#endif

/* A call and its large-count form. */
#define CALL_BOTH(name, ...)                                                                                           \
  CALL(name, __VA_ARGS__);                                                                                             \
  CALL_SINCE_4(name##_c, __VA_ARGS__)

#define SENT own->send, total_bytes(&step->data), MPI_BYTE
#define RECEIVED own->receive, total_bytes(&step->expect), MPI_BYTE
