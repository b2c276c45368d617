// Attaches every array of a solver to one window. Usage: repaired ARRAYS
#include <mpi.h>

#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::vector<std::vector<double>> arrays(argc > 1 ? std::stoi(argv[1]) : 2046, std::vector<double>(16));

  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  for (std::vector<double>& array : arrays) MPI_Win_attach(window, array.data(), array.size() * sizeof(double));

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("%zu arrays are exposed\n", arrays.size());

  for (std::vector<double>& array : arrays) MPI_Win_detach(window, array.data());
  MPI_Win_free(&window);
  MPI_Finalize();
}
