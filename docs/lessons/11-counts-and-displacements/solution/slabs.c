// Rank 0 has a huge array, with a slab of 512 MiB for each rank. It gathers the first number of every slab.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define SLAB (512L << 20) // bytes

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  char* array = NULL; // Only address space: the pages that nobody writes to cost no memory.
  if (rank == 0) array = mmap(0, size * SLAB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);

  long mine = (rank + 1) * (rank + 1);
  int *counts = calloc(size, sizeof(int)), *displacements = calloc(size, sizeof(int));
  for (int r = 0; r < size; r++) {
    counts[r] = 1;
    displacements[r] = r;
  }
  MPI_Datatype slab; // One number, and the next one starts a whole slab further on.
  MPI_Type_create_resized(MPI_LONG, 0, SLAB, &slab);
  MPI_Type_commit(&slab);
  MPI_Gatherv(&mine, 1, MPI_LONG, array, counts, displacements, slab, 0, MPI_COMM_WORLD);
  MPI_Type_free(&slab);

  long sum = 0;
  for (int r = 0; rank == 0 && r < size; r++) sum += (r + 1) * *(long*)(array + r * SLAB);
  if (rank == 0) printf("%d slabs, %ld MiB, weighted sum %ld\n", size, size * SLAB >> 20, sum);
  MPI_Finalize();
}
