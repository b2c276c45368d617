// MPI_*_c2f and MPI_*_f2c.
#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

namespace headroom::smpi {

#define HEADROOM_CONVERSIONS(Name, Type)                                                                               \
  MPI_Fint Name##_c2f(Type handle) {                                                                                   \
    return static_cast<MPI_Fint>(                                                                                      \
        run().interface.fortran().handle_to_program(HandleTraits<Type>::kKind, number_of(handle)));                    \
  }                                                                                                                    \
  Type Name##_f2c(MPI_Fint number) {                                                                                   \
    return Type{run().interface.fortran().handle_to_layer(HandleTraits<Type>::kKind, number)};                         \
  }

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
HEADROOM_CONVERSIONS(Session, MPI_Session)

int Status_c2f(MPI_Status* c_status, MPI_Fint* f_status) {
  if (c_status == MPI_STATUS_IGNORE) return MPI_ERR_ARG;
  run().interface.fortran().write_status(f_status, 0, *c_status);
  return MPI_SUCCESS;
}

int Status_f2c(MPI_Fint* f_status, MPI_Status* c_status) {
  if (c_status == MPI_STATUS_IGNORE) return MPI_ERR_ARG;
  *c_status = run().interface.fortran().read_status(f_status, 0);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
