/* Declares for itself what it needs of MPI 5's ABI, with the values that the standard gives. */
#include <stdio.h>

typedef struct Object* Handle;
typedef struct {
  int source, tag, error, internal[5];
} Status;

#define SUM ((Handle)0x21)
#define WORLD ((Handle)0x101)
#define INT ((Handle)0x209)
#define IN_PLACE ((void*)1)
enum { ANY_SOURCE = -1, ANY_TAG = -2 };

int MPI_Init(int*, char***);
int MPI_Comm_rank(Handle, int*);
int MPI_Comm_dup(Handle, Handle*);
int MPI_Sendrecv(const void*, int, Handle, int, int, void*, int, Handle, int, int, Handle, Status*);
int MPI_Allreduce(const void*, void*, int, Handle, Handle, Handle);
int MPI_Finalize(void);

int main(void) {
  int rank, sum;
  Status status;
  Handle copy;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Sendrecv(&rank, 1, INT, (rank + 1) % 4, 7, &sum, 1, INT, ANY_SOURCE, ANY_TAG, WORLD, &status);
  MPI_Allreduce(IN_PLACE, &sum, 1, INT, SUM, WORLD);
  if (rank == 0) printf("sum %d, from %d with tag %d\n", sum, status.source, status.tag);
  for (int i = 0; i < 3000; ++i) MPI_Comm_dup(WORLD, &copy); /* leaks */
  return MPI_Finalize();
}
