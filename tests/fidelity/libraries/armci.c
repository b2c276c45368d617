/* armci STEPS LEAK: passes values round a ring through a scratch array. The mistake is to omit ARMCI_Free. */
#include <armci.h>

#include "driver.h"

enum { kCells = 256 };

static void shift(struct Run run, void** field) {
  const int next = (run.rank + 1) % run.ranks;
  void* scratch[run.ranks];
  if (ARMCI_Malloc(scratch, kCells * sizeof(double)) != 0) give_up("ARMCI_Malloc failed");
  ARMCI_Put(field[run.rank], scratch[next], kCells * sizeof(double), next);
  ARMCI_Barrier();
  ARMCI_Get(scratch[run.rank], field[run.rank], kCells * sizeof(double), run.rank);
  ARMCI_Barrier();
  if (!run.leak) ARMCI_Free(scratch[run.rank]);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ARMCI_Init();
  const struct Run run = run_from(argc, argv);
  void* field[run.ranks];
  ARMCI_Malloc(field, kCells * sizeof(double));
  double start[kCells];
  for (int cell = 0; cell < kCells; cell++) start[cell] = run.rank + cell;
  ARMCI_Put(start, field[run.rank], sizeof start, run.rank);
  ARMCI_Barrier();

  for (int step = 1; step <= run.steps; step++) {
    announce(run, step);
    shift(run, field);
  }

  ARMCI_Free(field[run.rank]);
  ARMCI_Finalize();
  MPI_Finalize();
}
