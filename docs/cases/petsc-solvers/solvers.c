/* solvers STEPS [PETSC OPTIONS]: solves a small system in each step, and never destroys the solver. */
#include <petscksp.h>

static void solve(Mat matrix, Vec right, Vec solution) {
  KSP solver;
  KSPCreate(PETSC_COMM_WORLD, &solver);
  KSPSetOperators(solver, matrix, matrix);
  KSPSetFromOptions(solver);
  KSPSolve(solver, right, solution);
}

int main(int argc, char** argv) {
  Mat matrix;
  Vec right, solution;
  PetscInt first, last;
  PetscInitialize(&argc, &argv, NULL, NULL);
  MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 16, 16, 1, NULL, 0, NULL, &matrix);
  MatGetOwnershipRange(matrix, &first, &last);
  for (PetscInt row = first; row < last; ++row) MatSetValue(matrix, row, row, 2, INSERT_VALUES);
  MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY);
  MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
  MatCreateVecs(matrix, &solution, &right);
  VecSet(right, 1);
  for (int step = atoi(argv[1]); step > 0; --step) solve(matrix, right, solution);
  VecDestroy(&right);
  VecDestroy(&solution);
  MatDestroy(&matrix);
  return PetscFinalize();
}
