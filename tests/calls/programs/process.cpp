// What a process expects of its executable. Built with `mpicxx`, its output holds on MPICH 4.0.2.
#include <mpi.h>
#include <unistd.h>

#include <iostream>
#include <stdexcept>
#include <thread>

#include "state.h"

namespace {

thread_local int per_thread = 7;
int rank = -1;

struct Farewell {
  ~Farewell() {
    int sum = 0;
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) std::cout << "sum " << sum << std::endl;
    MPI_Finalize();
  }
} const farewell;

void check(bool holds, const char* what) {
  if (!holds) std::cout << "rank " << rank << ": " << what << std::endl;
}

} // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  std::string options;
  for (int option; (option = getopt(argc, argv, "ab:")) != -1; MPI_Barrier(MPI_COMM_WORLD))
    options += option == 'b' ? optarg : "a";
  check(options == "ax" && std::string(argv[optind]) == "rest", "options");

  check(state_of_library == 40, "a library's first value");
  state_of_library += rank;
  per_thread += rank;
  remember(rank);
  MPI_Barrier(MPI_COMM_WORLD);
  check(remember(0) == 40 + 2 * rank, "a library's variables");
  check(per_thread == 7 + rank, "a thread-local variable");
  std::thread([] { check(per_thread == 7, "that of a new thread"); }).join();

  MPI::COMM_WORLD.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
  try {
    MPI::COMM_WORLD.Send(&rank, 1, MPI::INT, 99, 0);
    check(false, "no exception");
  } catch (MPI::Exception& error) {
    check(error.Get_error_class() == MPI_ERR_RANK, "the class of an exception");
  }
}
