// Each rank but the first runs a clone of the loaded program. Prints what goes wrong in one.
#include <mpi.h>

#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>

extern "C" {
int own_variable;
int* thread_local_of_library();
}
int* const kPointers[] = {&own_variable, &own_variable + 1};

int main() {
  int rank = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  *thread_local_of_library() += own_variable = rank;
  MPI_Barrier(MPI_COMM_WORLD);
  int* const* volatile pointers = kPointers;
  Dl_info place{};
  if (*pointers[0] != rank || pointers[1] != pointers[0] + 1) std::puts("pointers");
  if (*thread_local_of_library() != 7 + rank) std::puts("thread-local");
  if (dlsym(RTLD_DEFAULT, "own_variable") != &own_variable) std::puts("dlsym");
  if (dladdr(&own_variable, &place) == 0 || place.dli_saddr != &own_variable) std::puts("dladdr");
  if (rank == 2 && dlopen("libplugin.so", RTLD_NOW) == nullptr) std::puts("dlopen");
  try {
    throw std::runtime_error("unwinds");
  } catch (const std::runtime_error&) {
    return MPI_Finalize();
  }
}
