/* hdf5 STEPS LEAK: writes a snapshot in each step, and a restart file at the end. The mistake is to omit H5Fclose. */
#include <hdf5.h>

#include "driver.h"

enum { kCells = 64 };

static hid_t create_file(const char* name) {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  if (H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL) < 0) give_up("H5Pset_fapl_mpio failed");
  const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  if (file < 0) give_up("H5Fcreate failed");
  H5Pclose(access);
  return file;
}

static void write_field(struct Run run, hid_t file, const double* field) {
  const hsize_t mine = kCells, all = mine * run.ranks, first = mine * run.rank;
  const hid_t in_file = H5Screate_simple(1, &all, NULL), in_memory = H5Screate_simple(1, &mine, NULL);
  const hid_t dataset = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, in_file, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &mine, NULL);
  if (H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, transfer, field) < 0) give_up("H5Dwrite failed");
  H5Pclose(transfer);
  H5Dclose(dataset);
  H5Sclose(in_memory);
  H5Sclose(in_file);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const struct Run run = run_from(argc, argv);
  double field[kCells] = {0};

  for (int step = 1; step <= run.steps; step++) {
    announce(run, step);
    for (int cell = 0; cell < kCells; cell++) field[cell] += 0.1 * cell;
    char name[32];
    snprintf(name, sizeof name, "snapshot-%d.h5", step);
    const hid_t snapshot = create_file(name);
    write_field(run, snapshot, field);
    if (!run.leak) H5Fclose(snapshot);
  }

  const hid_t restart = create_file("restart.h5");
  write_field(run, restart, field);
  H5Fclose(restart);
  MPI_Finalize();
}
