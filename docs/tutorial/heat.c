/* Heat flow on a plate, with one tile for each rank. Usage: heat STEPS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 16, REPORT_EVERY = 10 };
static double tile[SIDE + 2][SIDE + 2], next[SIDE + 2][SIDE + 2];

static void exchange_edges(MPI_Comm grid, MPI_Datatype column) {
  int up, down, left, right;
  MPI_Cart_shift(grid, 0, 1, &up, &down);
  MPI_Cart_shift(grid, 1, 1, &left, &right);
  MPI_Sendrecv(&tile[1][1], SIDE, MPI_DOUBLE, up, 0, &tile[SIDE + 1][1], SIDE, MPI_DOUBLE, down, 0, grid,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(&tile[SIDE][1], SIDE, MPI_DOUBLE, down, 1, &tile[0][1], SIDE, MPI_DOUBLE, up, 1, grid,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(&tile[1][1], 1, column, left, 2, &tile[1][SIDE + 1], 1, column, right, 2, grid, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&tile[1][SIDE], 1, column, right, 3, &tile[1][0], 1, column, left, 3, grid, MPI_STATUS_IGNORE);
}

static double relax(void) {
  double heat = 0;
  for (int i = 1; i <= SIDE; ++i)
    for (int j = 1; j <= SIDE; ++j)
      heat += next[i][j] = (tile[i - 1][j] + tile[i + 1][j] + tile[i][j - 1] + tile[i][j + 1]) / 4;
  memcpy(tile, next, sizeof tile);
  return heat;
}

static double heat_of_row(MPI_Comm grid, double heat) {
  const int keep[2] = {0, 1};
  MPI_Comm row;
  MPI_Cart_sub(grid, keep, &row);
  MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, row);
  return heat;
}

static void collect(double* heats, double heat, MPI_Comm grid) {
  int rank, ranks;
  MPI_Comm_rank(grid, &rank);
  MPI_Comm_size(grid, &ranks);
  MPI_Request* requests = malloc(ranks * sizeof *requests);
  for (int from = 0; rank == 0 && from < ranks; ++from)
    MPI_Irecv(&heats[from], 1, MPI_DOUBLE, from, 9, grid, &requests[from]);
  MPI_Barrier(grid);
  MPI_Send(&heat, 1, MPI_DOUBLE, 0, 9, grid);
  MPI_Waitall(rank == 0 ? ranks : 0, requests, MPI_STATUSES_IGNORE);
  free(requests);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = argc > 1 ? atoi(argv[1]) : 100;
  int rank, ranks, sizes[2] = {0, 0}, periodic[2] = {1, 1};
  MPI_Comm grid;
  MPI_Datatype column;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, sizes);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, periodic, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  MPI_Type_vector(SIDE, 1, SIDE + 2, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);

  double heat = 0, row_heat = 0;
  if (rank == 0) tile[SIDE / 2][SIDE / 2] = 1000;
  for (int step = 1; step <= steps; ++step) {
    exchange_edges(grid, column);
    heat = relax();
    if (step % REPORT_EVERY == 0) row_heat = heat_of_row(grid, heat);
  }

  double* heats = calloc(ranks, sizeof *heats);
  collect(heats, heat, grid);
  if (rank == 0) printf("the first tile has %.3f, and its row %.3f\n", heats[0], row_heat);
  free(heats);
  MPI_Type_free(&column);
  MPI_Comm_free(&grid);
  return MPI_Finalize();
}
