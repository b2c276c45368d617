#include "check.h"

/* On pairs of a number and the power of ten above it. It does not commute. */
static void append_digits(void* in, void* inout, int* count, MPI_Datatype* type) {
  const int* first = in;
  int* second = inout;
  for (int i = 0; i < 2 * *count; i += 2) {
    second[i] += first[i] * second[i + 1];
    second[i + 1] *= first[i + 1];
  }
}

static void reductions(void) {
  const int digit[] = {rank + 1, 10}, prefixes[] = {1, 12, 123, 1234, 12345};
  int got[2] = {0};
  MPI_Datatype pair;
  MPI_Op append;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  MPI_Op_create(append_digits, 0, &append);
  MPI_Reduce(digit, got, 1, pair, append, 3, WORLD);
  CHECK(got[0] == (rank == 3 ? 12345 : 0));
  MPI_Scan(digit, got, 1, pair, append, WORLD);
  CHECK(got[0] == prefixes[rank]);
  MPI_Exscan(digit, got, 1, pair, append, WORLD);
  CHECK(rank == 0 || got[0] == prefixes[rank - 1]);
  MPI_Op_free(&append);
  MPI_Type_free(&pair);

  MPI_Exscan(digit, got, 1, MPI_INT, MPI_SUM, WORLD);
  CHECK(rank == 0 || got[0] == rank * (rank + 1) / 2);
  int shares[] = {0, 1, 2, 3, 4, 5};
  MPI_Reduce_scatter(MPI_IN_PLACE, shares, (int[]){2, 1, 1, 1, 1}, MPI_INT, MPI_SUM, WORLD);
  CHECK(shares[0] == (rank == 0 ? 0 : 5 * (rank + 1)));
  struct {
    double value;
    int index;
  } best[2] = {{rank % 3, rank}, {-rank, rank}};
  MPI_Allreduce(MPI_IN_PLACE, best, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
  CHECK(best[0].index == 2 && best[1].index == 0);
}

/* The root sees columns of a matrix where the others see arrays. */
static void columns(void) {
  int matrix[10] = {0}, mine[2] = {rank, 10 + rank};
  MPI_Datatype strided, column;
  MPI_Type_vector(2, 1, size, MPI_INT, &strided);
  MPI_Type_create_resized(strided, 0, sizeof(int), &column);
  MPI_Type_commit(&column);
  MPI_Gather(mine, 2, MPI_INT, matrix, 1, column, 1, WORLD);
  if (rank == 1) CHECK_INTS(matrix, 0, 1, 2, 3, 4, 10, 11, 12, 13, 14);
  MPI_Scatterv(matrix, (int[]){1, 1, 1, 1, 1}, (int[]){4, 3, 2, 1, 0}, column, mine, 2, MPI_INT, 1, WORLD);
  CHECK_INTS(mine, 4 - rank, 14 - rank);
  MPI_Type_free(&column);
  MPI_Type_free(&strided);
}

static void in_place(void) {
  int values[5];
  for (int i = 0; i < 5; ++i) values[i] = 10 * rank + i;
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values, 1, MPI_INT, WORLD);
  CHECK_INTS(values, rank, 10 + rank, 20 + rank, 30 + rank, 40 + rank);
  const MPI_Count counts[] = {1, 1, 1, 1, 1};
  const MPI_Aint places[] = {0, 1, 2, 3, 4};
  MPI_Alltoallv_c(MPI_IN_PLACE, counts, places, MPI_INT, values, counts, places, MPI_INT, WORLD);
  CHECK(values[0] == 10 * rank && values[4] == 10 * rank + 4);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values, 1, MPI_INT, WORLD);
  CHECK_INTS(values, 0, 11, 22, 33, 44);
}

static void overlapping(void) {
  int value, sum, news;
  MPI_Request requests[3];
  MPI_Allreduce_init(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
  MPI_Barrier_init(WORLD, MPI_INFO_NULL, requests + 1);
  for (int step = 0; step < 3; ++step) {
    value = news = rank + step;
    MPI_Startall(2, requests);
    MPI_Ibcast(&news, 1, MPI_INT, 2, WORLD, requests + 2);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(sum == 10 + 5 * step && news == 2 + step);
  }
  MPI_Request_free(requests);
  MPI_Request_free(requests + 1);
}

int main(void) {
  begin();
  reductions();
  columns();
  in_place();
  overlapping();
  return end();
}
