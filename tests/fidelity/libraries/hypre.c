/* hypre STEPS LEAK: implicit heat flow round a ring, with a new multigrid solver in each step.
   The mistake is to omit HYPRE_BoomerAMGDestroy. */
#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
#include <HYPRE_parcsr_ls.h>

#include "driver.h"

enum { kRowsPerRank = 16 };

static HYPRE_IJMatrix heat_matrix(HYPRE_BigInt first, HYPRE_BigInt last, HYPRE_BigInt rows) {
  HYPRE_IJMatrix matrix;
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &matrix);
  HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
  HYPRE_IJMatrixInitialize(matrix);
  for (HYPRE_BigInt row = first; row <= last; row++) {
    const HYPRE_BigInt columns[] = {row, (row + rows - 1) % rows, (row + 1) % rows};
    const double weights[] = {3, -1, -1};
    HYPRE_Int count = 3;
    HYPRE_IJMatrixSetValues(matrix, 1, &count, &row, columns, weights);
  }
  HYPRE_IJMatrixAssemble(matrix);
  return matrix;
}

static HYPRE_IJVector ramp(HYPRE_BigInt first, HYPRE_BigInt last) {
  HYPRE_IJVector vector;
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &vector);
  HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector);
  for (HYPRE_BigInt row = first; row <= last; row++) HYPRE_IJVectorSetValues(vector, 1, &row, &(double){row});
  HYPRE_IJVectorAssemble(vector);
  return vector;
}

static void advance(struct Run run, HYPRE_ParCSRMatrix matrix, HYPRE_ParVector before, HYPRE_ParVector after) {
  HYPRE_Solver solver;
  HYPRE_BoomerAMGCreate(&solver);
  HYPRE_BoomerAMGSetTol(solver, 1e-4);
  HYPRE_BoomerAMGSetup(solver, matrix, before, after);
  HYPRE_BoomerAMGSolve(solver, matrix, before, after);
  HYPRE_ParVectorCopy(after, before);
  if (!run.leak) HYPRE_BoomerAMGDestroy(solver);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  HYPRE_Initialize();
  const struct Run run = run_from(argc, argv);
  const HYPRE_BigInt first = run.rank * kRowsPerRank, last = first + kRowsPerRank - 1;
  HYPRE_IJMatrix matrix = heat_matrix(first, last, run.ranks * kRowsPerRank);
  HYPRE_IJVector before = ramp(first, last), after = ramp(first, last);
  void *matrix_object, *before_object, *after_object;
  HYPRE_IJMatrixGetObject(matrix, &matrix_object);
  HYPRE_IJVectorGetObject(before, &before_object);
  HYPRE_IJVectorGetObject(after, &after_object);

  for (int step = 1; step <= run.steps; step++) {
    announce(run, step);
    advance(run, matrix_object, before_object, after_object);
  }

  HYPRE_IJVectorDestroy(after);
  HYPRE_IJVectorDestroy(before);
  HYPRE_IJMatrixDestroy(matrix);
  HYPRE_Finalize();
  MPI_Finalize();
}
