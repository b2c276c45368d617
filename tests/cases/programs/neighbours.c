/* Relatives of the five cases. Usage: neighbours free-each | scatter-alone */
#include <mpi.h>
#include <string.h>

enum { BLOCK = 35376, RANKS = 3 };
static char all[RANKS * BLOCK], mine[BLOCK];

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (strcmp(argv[1], "free-each") == 0)
    for (int i = 0; i < 5000; ++i) {
      MPI_Win window;
      MPI_Win_create(mine, BLOCK, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
      MPI_Win_free(&window);
    }
  if (strcmp(argv[1], "scatter-alone") == 0)
    for (int i = 0; i < 140000; ++i) MPI_Scatter(all, BLOCK, MPI_CHAR, mine, BLOCK, MPI_CHAR, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
