/* snapshots STEPS: writes a snapshot in each step, and closes all but the file access list. */
#include <hdf5.h>
#include <stdlib.h>

static void write_snapshot(void) {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  const hid_t file = H5Fcreate("snapshot.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  H5Fclose(file);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int step = atoi(argv[1]); step > 0; --step) write_snapshot();
  MPI_Finalize();
  return 0;
}
