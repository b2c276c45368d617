// Gives every array of a solver its own window. Usage: windows ARRAYS [COMMUNICATORS]
#include <mpi.h>

#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int count = argc > 1 ? std::stoi(argv[1]) : 2046;

  std::vector<MPI_Comm> communicators(argc > 2 ? std::stoi(argv[2]) : 0);
  for (MPI_Comm& communicator : communicators) MPI_Comm_dup(MPI_COMM_WORLD, &communicator);

  std::vector<std::vector<double>> arrays(count, std::vector<double>(16));
  std::vector<MPI_Win> windows(count);
  for (int i = 0; i < count; ++i) {
    MPI_Comm communicator = communicators.empty() ? MPI_COMM_WORLD : communicators[i % communicators.size()];
    MPI_Win_create_dynamic(MPI_INFO_NULL, communicator, &windows[i]); // fails here
    MPI_Win_attach(windows[i], arrays[i].data(), arrays[i].size() * sizeof(double));
  }

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("%d arrays are exposed\n", count);

  for (int i = 0; i < count; ++i) {
    MPI_Win_detach(windows[i], arrays[i].data());
    MPI_Win_free(&windows[i]);
  }
  for (MPI_Comm& communicator : communicators) MPI_Comm_free(&communicator);
  MPI_Finalize();
}
