/* MPI inside a parallel region. With an argument, the master waits for a message that another thread sends. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int threads = 0;
  int total = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(3)
  {
#pragma omp atomic
    ++threads;
#pragma omp barrier
    if (argc > 1 && omp_get_thread_num() == 1) MPI_Send(&threads, 1, MPI_INT, 0, 0, MPI_COMM_SELF); /* second thread */
#pragma omp master
    {
      if (argc > 1) MPI_Recv(&total, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
      MPI_Allreduce(&threads, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
  }
  if (rank == 0) printf("%d\n", total);
  return MPI_Finalize();
}
