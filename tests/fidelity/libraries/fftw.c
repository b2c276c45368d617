/* fftw STEPS LEAK: damps a field in Fourier space, with new plans in each step.
   The mistake is to omit fftw_destroy_plan. */
#include <fftw3-mpi.h>

#include "driver.h"

enum { kSide = 16 };

static void transform(struct Run run, fftw_complex* field, int direction) {
  fftw_plan plan = fftw_mpi_plan_dft_2d(kSide, kSide, field, field, MPI_COMM_WORLD, direction, FFTW_ESTIMATE);
  if (plan == NULL) give_up("fftw_mpi_plan_dft_2d failed");
  fftw_execute(plan);
  if (!run.leak) fftw_destroy_plan(plan);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  fftw_mpi_init();
  const struct Run run = run_from(argc, argv);
  ptrdiff_t rows, first_row;
  fftw_complex* field = fftw_alloc_complex(fftw_mpi_local_size_2d(kSide, kSide, MPI_COMM_WORLD, &rows, &first_row));
  for (ptrdiff_t cell = 0; cell < rows * kSide; cell++) {
    field[cell][0] = first_row + cell % 3;
    field[cell][1] = 0;
  }

  for (int step = 1; step <= run.steps; step++) {
    announce(run, step);
    transform(run, field, FFTW_FORWARD);
    for (ptrdiff_t cell = 0; cell < rows * kSide; cell++) {
      const double damping = (1 - 1e-4 * (cell % kSide)) / (kSide * kSide);
      field[cell][0] *= damping;
      field[cell][1] *= damping;
    }
    transform(run, field, FFTW_BACKWARD);
  }

  fftw_free(field);
  fftw_mpi_cleanup();
  MPI_Finalize();
}
