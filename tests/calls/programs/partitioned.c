/* Partitioned messages round a ring, beside a plain one with the same tag. With an argument, a partition is forgotten.
 */
#include "check.h"

enum { kPartitions = 4, kEach = 3, kAll = kPartitions * kEach, kTag = 5 };

int main(int argc, char** argv) {
  begin();
  int out[2][kAll], in[2][kAll], plain, flag;
  MPI_Request sends[2], receives[2];
  for (int i = 0; i < 2; ++i) {
    MPI_Psend_init(out[i], kPartitions, kEach, MPI_INT, right, kTag, MPI_COMM_WORLD, MPI_INFO_NULL, &sends[i]);
    MPI_Precv_init(in[i], 2, kAll / 2, MPI_INT, left, kTag, MPI_COMM_WORLD, MPI_INFO_NULL, &receives[i]);
  }
  for (int step = 0; step < 3; ++step) {
    MPI_Startall(2, receives);
    MPI_Startall(2, sends);
    MPI_Sendrecv(&rank, 1, MPI_INT, right, kTag, &plain, 1, MPI_INT, left, kTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Test(&sends[0], &flag, MPI_STATUS_IGNORE);
    CHECK(plain == left && !flag);
    for (int i = 1; i >= 0; --i) {
      for (int j = 0; j < kAll; ++j) out[i][j] = 1000 * step + 100 * i + rank + j;
      MPI_Pready_list(1, (int[]){3}, sends[i]);
      MPI_Pready_range(1, 2, sends[i]);
      if (argc == 1) MPI_Pready(0, sends[i]);
    }
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE); /* needs every partition */
    for (flag = 0; !flag;) MPI_Parrived(receives[0], 1, &flag);
    MPI_Waitall(2, receives, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; ++i) CHECK(in[i][kAll - 1] == 1000 * step + 100 * i + left + kAll - 1);
  }
  for (int i = 0; i < 2; ++i) {
    MPI_Request_free(&sends[i]);
    MPI_Request_free(&receives[i]);
  }
  return end();
}
