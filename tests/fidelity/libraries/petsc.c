/* petsc STEPS LEAK: implicit heat flow round a ring, with a new solver in each step.
   The mistake is to omit KSPDestroy. PETSc's own objects share a communicator, but each of hypre's gets a copy. */
#include <petscksp.h>

#include "driver.h"

enum { kRows = 32 };

static PetscErrorCode create_heat_matrix(Mat* matrix) {
  PetscInt first, end;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, kRows, kRows, 3, NULL, 2, NULL, matrix));
  PetscCall(MatGetOwnershipRange(*matrix, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    const PetscInt columns[] = {row, (row + kRows - 1) % kRows, (row + 1) % kRows};
    const PetscScalar weights[] = {3, -1, -1};
    PetscCall(MatSetValues(*matrix, 1, &row, 3, columns, weights, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode advance(struct Run run, Mat matrix, Vec before, Vec after) {
  KSP solver;
  PC preconditioner;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetOperators(solver, matrix, matrix));
  PetscCall(KSPGetPC(solver, &preconditioner));
  PetscCall(PCSetType(preconditioner, PCHYPRE));
  PetscCall(KSPSolve(solver, before, after));
  PetscCall(VecCopy(after, before));
  if (!run.leak) PetscCall(KSPDestroy(&solver));
  return PETSC_SUCCESS;
}

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  const struct Run run = run_from(argc, argv);
  Mat matrix;
  Vec before, after;
  PetscCall(create_heat_matrix(&matrix));
  PetscCall(MatCreateVecs(matrix, &after, &before));
  PetscCall(VecSetRandom(before, NULL));

  for (int step = 1; step <= run.steps; step++) {
    announce(run, step);
    PetscCall(advance(run, matrix, before, after));
  }

  PetscCall(VecDestroy(&after));
  PetscCall(VecDestroy(&before));
  PetscCall(MatDestroy(&matrix));
  return PetscFinalize();
}
