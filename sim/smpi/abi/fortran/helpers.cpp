// The procedures of the modules that are no MPI calls. With these here, the modules need no object code.
#include "sections.hpp"

#include <cstring>

using headroom::MPI_Fint;
using headroom::MPI_Status;
using headroom::MPI_SUCCESS;

namespace {

void copy_status(const void* from, void* to, MPI_Fint* ierror) {
  std::memcpy(to, from, sizeof(MPI_Status));
  if (ierror != nullptr) *ierror = MPI_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): gfortran's names.
#pragma GCC visibility push(default)
extern "C" {

void mpi_sizeof_(const headroom::smpi::fortran::Descriptor* value, MPI_Fint* size, MPI_Fint* ierror) {
  *size = static_cast<MPI_Fint>(value->element_bytes);
  if (ierror != nullptr) *ierror = MPI_SUCCESS;
}

void mpi_f_sync_reg_(void* /*buffer*/) {}
void mpi_status_f2f08_(const void* from, void* to, MPI_Fint* ierror) { copy_status(from, to, ierror); }
void mpi_status_f082f_(const void* from, void* to, MPI_Fint* ierror) { copy_status(from, to, ierror); }

#define HEADROOM_COMPARISONS(type)                                                                                     \
  int mpi_##type##_eq_(const MPI_Fint* left, const MPI_Fint* right) { return static_cast<int>(*left == *right); }      \
  int mpi_##type##_ne_(const MPI_Fint* left, const MPI_Fint* right) { return static_cast<int>(*left != *right); }

HEADROOM_COMPARISONS(comm)
HEADROOM_COMPARISONS(datatype)
HEADROOM_COMPARISONS(errhandler)
HEADROOM_COMPARISONS(file)
HEADROOM_COMPARISONS(group)
HEADROOM_COMPARISONS(info)
HEADROOM_COMPARISONS(message)
HEADROOM_COMPARISONS(op)
HEADROOM_COMPARISONS(request)
HEADROOM_COMPARISONS(session)
HEADROOM_COMPARISONS(win)

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
