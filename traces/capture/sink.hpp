// One rank, as capture sees it: where its events go, and what only its MPI library can tell.
#pragma once

#include "arguments.hpp"
#include "call_stacks.hpp"
#include "handles.hpp"

namespace headroom::capture {

struct Shape {
  int rank = 0;
  int size = 0;
  int peers = 0; ///< The size of the remote group, or `size`.
  bool inter = false;
};

class Sink {
 public:
  virtual ~Sink() = default;

  /// These three return MPI_SUCCESS, or the error that the call is to return without being made.
  virtual int admit(const Call& call, const Arguments& given) = 0;
  /// The program passed a handle that capture never saw made, or saw freed.
  virtual int reject(Kind kind) = 0;
  virtual int enter(Event& event) = 0;

  virtual void complete(const Event& event) = 0;
  /// Follows every `admit`, and returns what the program gets.
  virtual int leave(int code) = 0;

  virtual SiteId site_of(const Caller& caller) = 0;
  virtual Shape shape_of(MPI_Comm comm) = 0;
  virtual Rank world_rank_of(MPI_Comm comm, int peer) = 0;
  /// The extent and this rank's coordinate in each dimension; nothing without a Cartesian topology.
  virtual std::vector<std::pair<int, int>> grid_of(MPI_Comm comm) = 0;
  virtual MPI_Group world_group() = 0;
  virtual bool is_predefined(MPI_Datatype datatype) = 0;
  virtual std::int64_t size_of(MPI_Datatype datatype) {
    MPI_Count size = 0;
    if (datatype != MPI_DATATYPE_NULL) PMPI_Type_size_x(datatype, &size);
    return size;
  }
  /// How many datatypes MPI_Type_get_contents returns.
  virtual int components_in(MPI_Datatype datatype) {
    int combiner = 0;
#if MPI_VERSION >= 4 && !defined(HEADROOM_MPI_H)
    MPI_Count unused = 0;
    MPI_Count datatypes = 0;
    PMPI_Type_get_envelope_c(datatype, &unused, &unused, &unused, &datatypes, &combiner);
#else
    int unused = 0;
    int datatypes = 0;
    PMPI_Type_get_envelope(datatype, &unused, &unused, &datatypes, &combiner);
#endif
    return static_cast<int>(datatypes);
  }

  Rank rank = 0;
  Handles handles;
  /// Set by a binding that passes a temporary for the next call's new handle: the program's own variable.
  const void* variable = nullptr;
};

/// The calling rank. Each front end defines it.
Sink& current_sink(const Call& call);

} // namespace headroom::capture
