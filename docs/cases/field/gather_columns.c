/* gather_columns ROWS: each rank has filled its columns of a table, and rank 0 gathers them in place. */
#include <mpi.h>
#include <stdlib.h>

enum { COLUMNS = 1000 };

int main(int argc, char** argv) {
  MPI_Datatype strided, column;
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int rows = atoi(argv[1]);
  int counts[ranks], firsts[ranks];
  for (int i = 0; i < ranks; ++i) {
    firsts[i] = i * COLUMNS / ranks;
    counts[i] = (i + 1) * COLUMNS / ranks - firsts[i];
  }
  MPI_Type_vector(rows, 1, COLUMNS, MPI_DOUBLE, &strided);
  MPI_Type_create_resized(strided, 0, sizeof(double), &column);
  MPI_Type_commit(&column);
  double* table = malloc(sizeof *table * rows * COLUMNS);
  MPI_Gatherv(rank == 0 ? MPI_IN_PLACE : table + firsts[rank], counts[rank], column, table, counts, firsts, column, 0,
              MPI_COMM_WORLD);
  free(table);
  MPI_Type_free(&column);
  MPI_Type_free(&strided);
  return MPI_Finalize();
}
