/* Sends 40 bytes through a buffer of 400, whose size forgets MPI_BSEND_OVERHEAD. */
#include <mpi.h>

int main(int argc, char** argv) {
  char buffer[400], message[40] = "";
  void* detached;
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Buffer_attach(buffer, sizeof buffer);
  if (rank == 0) MPI_Bsend(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Buffer_detach(&detached, &size);
  return MPI_Finalize();
}
