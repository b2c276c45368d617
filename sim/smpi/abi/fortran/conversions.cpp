// MPI_*_c2f and MPI_*_f2c. A Fortran handle is the layer's own number, and a status has one layout in both.
#include "sim/smpi/mpi/handles.hpp"
#include "sim/smpi/own_calls.hpp"

#include <cstring>

namespace headroom::smpi {

#define HEADROOM_CONVERSIONS(Name, Type)                                                                               \
  MPI_Fint Name##_c2f(Type handle) { return number_of(handle); }                                                       \
  Type Name##_f2c(MPI_Fint number) { return Type{number}; }

HEADROOM_CONVERSIONS(Comm, MPI_Comm)
HEADROOM_CONVERSIONS(Type, MPI_Datatype)
HEADROOM_CONVERSIONS(Group, MPI_Group)
HEADROOM_CONVERSIONS(Request, MPI_Request)
HEADROOM_CONVERSIONS(Message, MPI_Message)
HEADROOM_CONVERSIONS(Win, MPI_Win)
HEADROOM_CONVERSIONS(File, MPI_File)
HEADROOM_CONVERSIONS(Op, MPI_Op)
HEADROOM_CONVERSIONS(Info, MPI_Info)
HEADROOM_CONVERSIONS(Errhandler, MPI_Errhandler)

int Status_c2f(MPI_Status* c_status, MPI_Fint* f_status) {
  if (c_status == MPI_STATUS_IGNORE) return MPI_ERR_ARG;
  std::memcpy(f_status, c_status, sizeof *c_status);
  return MPI_SUCCESS;
}

int Status_f2c(MPI_Fint* f_status, MPI_Status* c_status) {
  if (c_status == MPI_STATUS_IGNORE) return MPI_ERR_ARG;
  std::memcpy(c_status, f_status, sizeof *c_status);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
