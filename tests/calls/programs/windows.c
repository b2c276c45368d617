#include "check.h"

static int* memory;
static MPI_Win win;

static void fences(void) {
  MPI_Datatype every_other;
  MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  const int pair[] = {rank, 1};
  MPI_Win_fence(0, win);
  MPI_Put(pair, 2, MPI_INT, right, 0, 1, every_other, win);
  MPI_Accumulate(pair, 2, MPI_INT, 0, 1, 1, every_other, MPI_SUM, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  CHECK_INTS(memory, left, rank == 0 ? 10 : 0, 1, rank == 0 ? 5 : 0);
  MPI_Type_free(&every_other);
}

static void exposure(void) {
  MPI_Group all, origin, target;
  int got = -1, over = 0;
  MPI_Win_get_group(win, &all);
  MPI_Group_incl(all, 1, &right, &origin);
  MPI_Group_incl(all, 1, &left, &target);
  memory[4] = 100 + rank;
  MPI_Win_post(origin, 0, win);
  MPI_Win_start(target, 0, win);
  MPI_Get(&got, 1, MPI_INT, left, 4, 1, MPI_INT, win);
  MPI_Win_complete(win);
  while (!over) MPI_Win_test(win, &over);
  CHECK(got == 100 + left);
  MPI_Group_free(&all);
  MPI_Group_free(&origin);
  MPI_Group_free(&target);
}

static void locks(void) {
  int value, old, winners;
  const int one = 1, zero = 0;
  MPI_Barrier(WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
  MPI_Get(&value, 1, MPI_INT, 0, 5, 1, MPI_INT, win);
  MPI_Win_flush(0, win);
  ++value;
  MPI_Put(&value, 1, MPI_INT, 0, 5, 1, MPI_INT, win);
  MPI_Win_unlock(0, win);
  MPI_Barrier(WORLD);

  MPI_Win_lock_all(0, win);
  MPI_Fetch_and_op(NULL, &value, MPI_INT, 0, 5, MPI_NO_OP, win);
  MPI_Compare_and_swap(&one, &zero, &old, MPI_INT, 1, 6, win);
  MPI_Win_unlock_all(win);
  MPI_Allreduce(&(int){old == 0}, &winners, 1, MPI_INT, MPI_SUM, WORLD);
  CHECK(value == size && winners == 1);

  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
  CHECK_ERROR(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC);
}

static void dynamic(void) {
  int cell = 200 + rank, got = -1;
  MPI_Aint address;
  MPI_Request request;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  MPI_Win_attach(win, &cell, sizeof cell);
  MPI_Get_address(&cell, &address);
  MPI_Sendrecv_replace(&address, 1, MPI_AINT, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Win_lock(MPI_LOCK_SHARED, left, 0, win);
  MPI_Rget(&got, 1, MPI_INT, left, address, 1, MPI_INT, win, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock(left, win);
  CHECK(got == 200 + left);
  MPI_Barrier(WORLD);
  MPI_Win_detach(win, &cell);
  MPI_Win_free(&win);
}

int main(void) {
  begin();
  MPI_Win_allocate(8 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &win);
  memset(memory, 0, 8 * sizeof(int));
  fences();
  exposure();
  locks();
  MPI_Win_free(&win);
  dynamic();
  return end();
}
