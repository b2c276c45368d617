/* regions COUNT: attaches so many arrays, each in pages of its own, to one dynamic window. */
#include <mpi.h>
#include <stdlib.h>

enum { BYTES = 8192 };

int main(int argc, char** argv) {
  MPI_Win window;
  MPI_Init(&argc, &argv);
  const int count = atoi(argv[1]);
  char* arrays = aligned_alloc(BYTES, (size_t)count * BYTES);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  for (int i = 0; i < count; ++i) MPI_Win_attach(window, arrays + (size_t)i * BYTES, BYTES);
  for (int i = 0; i < count; ++i) MPI_Win_detach(window, arrays + (size_t)i * BYTES);
  MPI_Win_free(&window);
  free(arrays);
  return MPI_Finalize();
}
