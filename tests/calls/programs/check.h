/* Each program prints "right" if all its checks hold on every rank. */
#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_INTS(values, ...) CHECK(memcmp(values, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__})) == 0)
#define CHECK_ERROR(call, class) CHECK(class_of(call) == (class))

static int rank, size, left, right, faults;

static inline void check(int holds, const char* text, int line) {
  if (!holds) printf("rank %d, line %d: %s\n", rank, line, text);
  faults += !holds;
}

static inline int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

static inline int count_of(const MPI_Status* status, MPI_Datatype datatype) {
  int count = -1;
  MPI_Get_count(status, datatype, &count);
  return count;
}

static inline void begin(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
}

static inline int end(void) {
  MPI_Allreduce(MPI_IN_PLACE, &faults, 1, MPI_INT, MPI_SUM, WORLD);
  if (rank == 0 && faults == 0) puts("right");
  MPI_Finalize();
  return faults != 0;
}
