// Two ranks swap 8 parts. Both send first, which is safe with buffered sends.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTS = 8 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, length = argc > 1 ? atoi(argv[1]) : 12;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long *part = malloc(length * sizeof(long)), sum = 0; // 8 bytes each

  int packed;
  MPI_Pack_size(length, MPI_LONG, MPI_COMM_WORLD, &packed);
  int size = PARTS * (packed + MPI_BSEND_OVERHEAD);
  void* buffer = malloc(size);
  MPI_Buffer_attach(buffer, size);

  for (int number = 1; number <= PARTS; number++) {
    for (int i = 0; i < length; i++) part[i] = (rank + 1) * number + i;
    MPI_Bsend(part, length, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD); // The next phase starts when both have sent everything.
  for (int number = 1; number <= PARTS; number++) {
    MPI_Recv(part, length, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < length; i++) sum += part[i];
  }

  MPI_Buffer_detach(&buffer, &size);
  printf("rank %d received a sum of %ld\n", rank, sum);
  MPI_Finalize();
}
