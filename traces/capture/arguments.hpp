// The arguments of an MPI call, by the roles that the call table gives them.
#pragma once

#include "integers.hpp"

#include <mpi.h>

#include <array>
#include <optional>

namespace headroom::capture {

struct Side {
  const void* buffer = nullptr;
  std::optional<MPI_Count> count;
  std::optional<MPI_Datatype> datatype;
  std::optional<int> peer;
  std::optional<int> tag;
  Integers counts;
  Integers displacements;
  const MPI_Datatype* datatypes = nullptr;
};

struct Arguments {
  std::optional<MPI_Comm> comm;
  std::optional<MPI_Comm> peer_comm;
  std::optional<MPI_Win> win;
  std::optional<MPI_File> file;
  std::optional<MPI_Group> group;
  std::optional<MPI_Group> other_group;
  std::optional<MPI_Op> op;
  std::optional<MPI_Info> info;
  std::optional<MPI_Errhandler> errhandler;
  std::optional<MPI_Session> session;
  const MPI_Session* new_session = nullptr;
  const MPI_Request* requests_seen = nullptr; ///< The call leaves them alive.
  std::optional<MPI_Request> one_request;     ///< Passed by value, so the call cannot free it.

  void* made = nullptr; ///< These two point to a handle of the call's Kind.
  void* freed = nullptr;
  MPI_Request* request = nullptr;

  Side send;
  Side receive;
  std::optional<MPI_Count> count; ///< These three serve both sides, where a side has none of its own.
  std::optional<MPI_Datatype> datatype;
  int tag = 0;

  MPI_Request* requests = nullptr;
  MPI_Status* status = nullptr;
  MPI_Status* statuses = MPI_STATUSES_IGNORE;
  const int* flag = nullptr;
  const int* index = nullptr;
  const int* outcount = nullptr;

  std::optional<int> color;
  std::optional<int> split_type;
  std::optional<int> key;
  std::optional<int> nodes;
  int reorder = 0;
  int assertion = 0;
  std::optional<int> lock_type;
  const int* dims = nullptr;
  const int* remain_dims = nullptr;

  const char* string_tag = nullptr;
  int partitions = 1;
  int first_partition = 0;
  int last_partition = 0;

  int keyval = 0;
  MPI_Count size = 0;
  const void* address = nullptr;
  const MPI_Datatype* types = nullptr;
  const MPI_Datatype* components = nullptr; ///< Datatypes that the call hands to the program to free.
  std::array<const MPI_Datatype*, 2> view_types{};
};

} // namespace headroom::capture
