// Rank 1 produces records, and rank 0 stores them on a slow disk.
#include "disk.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, records = argc > 1 ? atoi(argv[1]) : 20;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  static long record[RECORD];

  for (int number = 1; number <= records; number++) {
    if (rank == 1) {
      record[0] = record[RECORD - 1] = number;
      MPI_Send(record, RECORD, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(record, RECORD, MPI_LONG, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      store(record);
    }
    if (number % 4 == 0) MPI_Barrier(MPI_COMM_WORLD); // Rank 1 is never more than 4 records ahead.
  }

  if (rank == 0) printf("stored %d records, checksum %ld\n", records, checksum);
  MPI_Finalize();
}
