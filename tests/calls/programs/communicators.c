#include "check.h"

static int deleted;

static int copy_next(MPI_Comm comm, int key, void* state, void* value, void* copy, int* keep) {
  *(char**)copy = (char*)value + 1;
  *keep = 1;
  return MPI_SUCCESS;
}

static int note_deletion(MPI_Comm comm, int key, void* value, void* state) {
  deleted = *(char*)value;
  return MPI_SUCCESS;
}

static void attributes(void) {
  int key, found;
  char* value;
  MPI_Comm first, second;
  MPI_Request request;
  MPI_Comm_create_keyval(copy_next, note_deletion, &key, NULL);
  MPI_Comm_dup(WORLD, &first);
  MPI_Comm_set_attr(first, key, "ab");
  MPI_Comm_idup(first, &second, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_get_attr(second, key, &value, &found);
  CHECK(found && *value == 'b');
  MPI_Comm_free_keyval(&key);
  MPI_Comm_free(&second);
  CHECK(deleted == 'b');
  MPI_Comm_free(&first);
  CHECK(deleted == 'a' && first == MPI_COMM_NULL);
}

static void grid(void) {
  int got[4] = {-1, -1, -1, -1}, below, above;
  MPI_Comm cart;
  MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &cart);
  MPI_Cart_shift(cart, 0, 1, &below, &above);
  CHECK(below == left && above == right);
  MPI_Neighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, cart);
  CHECK_INTS(got, left, right, -1, -1);
  MPI_Neighbor_alltoall((int[]){10 * rank, 10 * rank + 1, 0, 0}, 1, MPI_INT, got, 1, MPI_INT, cart);
  CHECK_INTS(got, 10 * left + 1, 10 * right, -1, -1);
  MPI_Comm_free(&cart);
}

static void graph(void) {
  int got[3] = {0}, in, out, weighted;
  MPI_Comm ring;
  MPI_Request request;
  MPI_Dist_graph_create_adjacent(WORLD, 2, (int[]){left, left}, (int[]){1, 1}, 2, (int[]){right, right}, (int[]){1, 1},
                                 MPI_INFO_NULL, 0, &ring);
  MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted);
  CHECK(in == 2 && out == 2 && weighted);
  const int sent[] = {rank, 7, 8}, counts[] = {1, 2}, from[] = {0, 1}, to[] = {2, 0};
  MPI_Ineighbor_alltoallv(sent, counts, from, MPI_INT, got, counts, to, MPI_INT, ring, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK_INTS(got, 7, 8, left);
  MPI_Comm_free(&ring);
}

/* The even ranks 0, 2 and 4 face the odd ranks 1 and 3. */
static void intercommunicator(void) {
  const int odd = rank % 2, root = odd ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL;
  int value = rank, got[3] = {0};
  MPI_Comm side, inter, merged;
  MPI_Request request;
  MPI_Comm_split(WORLD, odd, rank, &side);
  MPI_Intercomm_create(side, 0, WORLD, !odd, 1, &inter);
  MPI_Barrier(inter);
  MPI_Bcast(&value, 1, MPI_INT, root, inter);
  CHECK(value == (odd ? 2 : rank));
  MPI_Reduce(&rank, got, 1, MPI_INT, MPI_SUM, root, inter);
  CHECK(got[0] == (rank == 2 ? 4 : 0));
  MPI_Gather(&rank, 1, MPI_INT, got, 1, MPI_INT, root, inter);
  if (rank == 2) CHECK_INTS(got, 1, 3);
  MPI_Iallreduce(&rank, &value, 1, MPI_INT, MPI_SUM, inter, &request);
  MPI_Allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, inter);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(value == (odd ? 6 : 4));
  odd ? CHECK_INTS(got, 0, 2, 4) : CHECK_INTS(got, 1, 3);
  MPI_Reduce_scatter_block((int[]){0, 1, 2, 3, 4, 5}, got, odd ? 3 : 2, MPI_INT, MPI_SUM, inter);
  CHECK(got[0] == rank / 2 * (odd ? 9 : 4));
  MPI_Intercomm_merge(inter, !odd, &merged);
  MPI_Comm_rank(merged, &value);
  CHECK(value == rank / 2 + (odd ? 0 : 2));
  MPI_Comm_free(&merged);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&side);
}

int main(void) {
  begin();
  attributes();
  grid();
  graph();
  intercommunicator();
  return end();
}
