/* Every rank writes one number of a dataset and reads its neighbour's. With an argument, it leaks access lists. */
#include "check.h"

#include <hdf5.h>

static hid_t access_list(void) {
  const hid_t list = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(list, WORLD, MPI_INFO_NULL); /* keeps a communicator */
  return list;
}

int main(int argc, char** argv) {
  (void)argv;
  begin();
  for (int i = 0; argc > 1 && i < 3000; ++i) access_list();
  const hid_t list = access_list(), file = H5Fcreate("ranks.h5", H5F_ACC_TRUNC, H5P_DEFAULT, list);
  const hid_t all = H5Screate_simple(1, (hsize_t[]){size}, NULL), one = H5Screate(H5S_SCALAR);
  const hid_t data = H5Dcreate2(file, "ranks", H5T_NATIVE_INT, all, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t together = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_dxpl_mpio(together, H5FD_MPIO_COLLECTIVE);

  int value = 100 + rank;
  H5Sselect_elements(all, H5S_SELECT_SET, 1, (hsize_t[]){rank});
  CHECK(H5Dwrite(data, H5T_NATIVE_INT, one, all, together, &value) >= 0);
  H5Fflush(file, H5F_SCOPE_GLOBAL);
  H5Sselect_elements(all, H5S_SELECT_SET, 1, (hsize_t[]){right});
  CHECK(H5Dread(data, H5T_NATIVE_INT, one, all, together, &value) >= 0 && value == 100 + right);
  CHECK(H5Dclose(data) >= 0 && H5Fclose(file) >= 0 && H5Pclose(list) >= 0);
  return end();
}
