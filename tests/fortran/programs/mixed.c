/* The C side of mixed.f90. */
#include <mpi.h>

void receive_in_c(const MPI_Fint* comm, const MPI_Fint* datatype, MPI_Fint* request, int* value) {
  MPI_Request made = MPI_REQUEST_NULL;
  MPI_Irecv(value, 1, MPI_Type_f2c(*datatype), 0, MPI_ANY_TAG, MPI_Comm_f2c(*comm), &made);
  *request = MPI_Request_c2f(made); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): Fortran waits for it. */
}

int tag_in_c(MPI_Fint* status) {
  MPI_Status converted;
  MPI_Status_f2c(status, &converted);
  return converted.MPI_TAG;
}
