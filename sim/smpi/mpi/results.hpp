// How calls hand simple results to the program. Each returns an MPI error class.
#pragma once

#include <mpi.h>

#include <string>
#include <string_view>

namespace headroom::smpi {

template <class Value> int give(Value* place, Value value) {
  if (place == nullptr) return MPI_ERR_ARG;
  *place = value;
  return MPI_SUCCESS;
}

inline int give_text(std::string_view text, char* place, int* length) {
  if (place == nullptr) return MPI_ERR_ARG;
  place[text.copy(place, text.size())] = '\0';
  return give(length, static_cast<int>(text.size()));
}

/// For MPI_Comm_set_name and the like.
int set_name(std::string& name, const char* given);

} // namespace headroom::smpi
