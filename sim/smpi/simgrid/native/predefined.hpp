// SMPI's own predefined handles, by the layer's numbers for them.
//
// The sources of this folder alone see SMPI's mpi.h, so their headers use plain types.
#pragma once

#include "models/api/call.hpp"

#include <optional>
#include <utility>

namespace headroom::smpi::native {

/// Call these two on a rank: MPI_COMM_SELF and MPI_INFO_ENV are that rank's own.
void* address_of(Kind kind, int number);
std::optional<int> number_at(Kind kind, const void* address);

/// MPI_VERSION and MPI_SUBVERSION in SMPI's own header.
std::pair<int, int> stock_version();

} // namespace headroom::smpi::native
