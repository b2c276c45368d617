/* live_vectors COUNT: every vector in a list owns a communicator for its ghost values. All are freed in the end. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int count = atoi(argv[1]), left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks, weight = 1;
  MPI_Comm* vectors = malloc(count * sizeof *vectors);
  for (int i = 0; i < count; ++i)
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &left, &weight, 1, &right, &weight, MPI_INFO_NULL, 0,
                                   &vectors[i]);
  for (int i = 0; i < count; ++i) MPI_Comm_free(&vectors[i]);
  free(vectors);
  return MPI_Finalize();
}
