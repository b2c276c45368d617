#include <mpi.h>

void library_open(void);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int i = 0; i < 3000; ++i) library_open(); /* the user's line */
  return MPI_Finalize();
}
