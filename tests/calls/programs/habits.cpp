// Ordinary habits of programs that take themselves for a process. Rank 0 prints the figure that each rank arrives at.
#include <mpi.h>

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

int rank;

void let_others_run() { MPI_Barrier(MPI_COMM_WORLD); }

long large_stack() {
  volatile char array[40 << 20];
  for (std::size_t i = sizeof array; i > 0; i -= 4096) array[i - 1] = 1;
  let_others_run();
  return array[4095];
}

long child() {
  if (fork() == 0) std::exit(rank + 5);
  let_others_run();
  int status = 0;
  wait(&status);
  return WEXITSTATUS(status);
}

long streams() {
  if (rank == 1) std::cout.rdbuf(nullptr);
  if (rank == 2) std::cout.setstate(std::ios::failbit);
  let_others_run();
  std::cout << "hello " << std::flush;
  return 0;
}

long tokens() {
  std::string text = "first " + std::to_string(rank);
  std::strtok(text.data(), " ");
  let_others_run();
  return std::atol(std::strtok(nullptr, " "));
}

long exceptions() try {
  try {
    throw std::runtime_error(std::to_string(rank));
  } catch (...) {
    let_others_run();
    throw;
  }
} catch (const std::exception& error) {
  return std::atol(error.what());
}

// The ranks take turns from the last to the first, and wait without any MPI call.
template <bool Yields> long spinning() {
  volatile int* turn = nullptr;
  MPI_Win window;
  MPI_Aint bytes = 0;
  int unit = 0;
  MPI_Win_allocate_shared(rank == 0 ? sizeof(int) : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &turn, &window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &turn);
  if (rank == 0) *turn = 2;
  let_others_run();
  while (*turn != rank)
    if (Yields) sched_yield();
  *turn = rank - 1;
  MPI_Win_free(&window);
  return rank;
}

// Gives 1 if the loop took far fewer steps than its calls alone would allow.
long time_budget() {
  const double start = MPI_Wtime();
  long steps = 0;
  for (int goes_on = 1; goes_on; ++steps) {
    for (volatile int i = 0; i < 1000000;) i = i + 1;
    goes_on = MPI_Wtime() - start < 0.2;
    MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  }
  return steps < 5000;
}

long polled_send() {
  static char buffer[100000];
  MPI_Request request;
  MPI_Isend(buffer, sizeof buffer, MPI_CHAR, (rank + 1) % 3, 0, MPI_COMM_WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE); // polls
  MPI_Recv(buffer, sizeof buffer, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  const std::map<std::string, long (*)()> habits{
      {"stack", large_stack},    {"child", child},           {"streams", streams},
      {"tokens", tokens},        {"exceptions", exceptions}, {"spin", spinning<false>},
      {"yield", spinning<true>}, {"budget", time_budget},    {"polled", polled_send}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const long own = habits.at(argv[1])();
  long all[3];
  MPI_Gather(&own, 1, MPI_LONG, all, 1, MPI_LONG, 0, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%ld %ld %ld\n", all[0], all[1], all[2]);
  return MPI_Finalize();
}
