/* netcdf STEPS LEAK: adds to a history in each step, and writes a snapshot in every second one.
   The mistake is to omit the snapshot's nc_close. */
#include <netcdf.h>
#include <netcdf_par.h>

#include "driver.h"

enum { kCells = 64, kStepsPerSnapshot = 2 };

struct Output {
  int file;
  int variable;
};

static void check(int status) {
  if (status != NC_NOERR) give_up(nc_strerror(status));
}

static struct Output create_output(struct Run run, const char* name, size_t records) {
  struct Output output;
  int dimensions[2];
  check(nc_create_par(name, NC_NETCDF4 | NC_CLOBBER, MPI_COMM_WORLD, MPI_INFO_NULL, &output.file));
  check(nc_def_dim(output.file, "time", records, &dimensions[0]));
  check(nc_def_dim(output.file, "x", kCells * run.ranks, &dimensions[1]));
  check(nc_def_var(output.file, "temperature", NC_DOUBLE, 2, dimensions, &output.variable));
  check(nc_enddef(output.file));
  check(nc_var_par_access(output.file, output.variable, NC_COLLECTIVE));
  return output;
}

static void write_record(struct Run run, struct Output output, size_t record, const double* temperature) {
  const size_t first[] = {record, kCells * run.rank}, count[] = {1, kCells};
  check(nc_put_vara_double(output.file, output.variable, first, count, temperature));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const struct Run run = run_from(argc, argv);
  const struct Output history = create_output(run, "history.nc", NC_UNLIMITED);
  double temperature[kCells] = {0};

  for (int step = 1; step <= run.steps; step++) {
    announce(run, step);
    for (int cell = 0; cell < kCells; cell++) temperature[cell] += 0.1 * cell;
    write_record(run, history, step - 1, temperature);
    if (step % kStepsPerSnapshot != 0) continue;
    char name[32];
    snprintf(name, sizeof name, "snapshot-%d.nc", step);
    const struct Output snapshot = create_output(run, name, 1);
    write_record(run, snapshot, 0, temperature);
    if (!run.leak) check(nc_close(snapshot.file));
  }

  check(nc_close(history.file));
  MPI_Finalize();
}
