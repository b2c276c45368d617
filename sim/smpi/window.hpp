// What a rank keeps beside one of SMPI's windows.
#pragma once

#include "attributes.hpp"
#include "shared_segments.hpp"

namespace headroom::smpi {

struct Window {
  void* base = nullptr;
  MPI_Aint size = 0;
  int disp_unit = 1;
  int flavor = MPI_WIN_FLAVOR_CREATE;
  MPI_Comm hidden = MPI_COMM_NULL; ///< Its own, since SMPI scans all windows of a communicator at each free.
  std::shared_ptr<Segment> segment{};
  Attributes attributes{};
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
};

} // namespace headroom::smpi
