#include "interface.hpp"
#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/process.hpp"

// The constants that Fortran knows by their address. mpif.h makes each a COMMON block, which the linker
// gives up only for a definition with initialised data.
// NOLINTBEGIN(readability-identifier-naming): gfortran's names.
#define HEADROOM_SENTINEL [[gnu::visibility("default"), gnu::section(".data"), gnu::aligned(32)]]
extern "C" {
HEADROOM_SENTINEL int mpi_bottom_;
HEADROOM_SENTINEL int mpi_in_place_;
HEADROOM_SENTINEL int mpi_unweighted_;
HEADROOM_SENTINEL int mpi_weights_empty_;
HEADROOM_SENTINEL int mpi_errcodes_ignore_;
HEADROOM_SENTINEL char mpi_argv_null_;
HEADROOM_SENTINEL char mpi_argvs_null_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_status_ignore_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_statuses_ignore_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_f08_status_ignore_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_f08_statuses_ignore_;
}
// NOLINTEND(readability-identifier-naming)

namespace headroom::smpi::fortran {

bool FortranInterface::is(const void* address, Sentinel sentinel) const {
  // An executable has copies of them.
  const auto is_at = [&](const void* own) { return address == own || address == loader::copy_of(me().rank, own); };
  if (address == nullptr) return false;
  switch (sentinel) {
    case Sentinel::Bottom: return is_at(&mpi_bottom_);
    case Sentinel::InPlace: return is_at(&mpi_in_place_);
    case Sentinel::Unweighted: return is_at(&mpi_unweighted_);
    case Sentinel::WeightsEmpty: return is_at(&mpi_weights_empty_);
    case Sentinel::StatusIgnore: return is_at(&mpi_status_ignore_) || is_at(&mpi_f08_status_ignore_);
    default: return is_at(&mpi_statuses_ignore_) || is_at(&mpi_f08_statuses_ignore_);
  }
}

void* FortranInterface::buffer_to_layer(void* address) const {
  if (is(address, Sentinel::InPlace)) return MPI_IN_PLACE;
  return is(address, Sentinel::Bottom) ? MPI_BOTTOM : address;
}

int* FortranInterface::weights_to_layer(int* weights) const {
  if (is(weights, Sentinel::Unweighted)) return MPI_UNWEIGHTED;
  return is(weights, Sentinel::WeightsEmpty) ? MPI_WEIGHTS_EMPTY : weights;
}

bool FortranInterface::ignores_statuses(const void* statuses) const {
  return statuses == nullptr || is(statuses, Sentinel::StatusIgnore) || is(statuses, Sentinel::StatusesIgnore);
}

} // namespace headroom::smpi::fortran
