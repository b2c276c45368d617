// One rank, as capture sees it: where its events go, and what only its MPI library can tell.
#pragma once

#include "arguments.hpp"
#include "call_stacks.hpp"
#include "handles.hpp"

namespace headroom::capture {

struct CommShape {
  int rank = 0;
  int size = 0;
  int peers = 0; ///< The size of the remote group, or `size`.
  bool inter = false;
};

/// In the order of a neighborhood collective's blocks, with MPI_PROC_NULL beyond the edge of a grid.
struct Neighbors {
  std::vector<int> sources{};
  std::vector<int> destinations{};
};

struct PassedRequest {
  Key key;
  Handle handle;
};

/// For the arrays of one call at a time.
struct SpareArrays {
  std::vector<std::int64_t> list;
  std::vector<PassedRequest> requests;
  std::vector<Handle> spent;
  std::vector<MPI_Status> statuses;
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
  virtual CommShape shape_of(MPI_Comm comm) = 0;
  virtual Rank world_rank_of(MPI_Comm comm, int peer) = 0;
  /// The extent and this rank's coordinate in each dimension; nothing without a Cartesian topology.
  virtual std::vector<std::pair<int, int>> grid_of(MPI_Comm comm) = 0;
  /// None without a topology.
  virtual Neighbors neighbors_of(MPI_Comm comm) = 0;
  /// The first `most` members, as ranks of MPI_COMM_WORLD.
  virtual std::vector<int> members_of(MPI_Group group, int most) = 0;
  /// This rank's, or MPI_UNDEFINED.
  virtual int rank_in(MPI_Group group) = 0;
  virtual bool is_hint_true(MPI_Info info, const char* key) = 0;
  virtual bool is_predefined(MPI_Datatype datatype) = 0;
  virtual std::int64_t size_of(MPI_Datatype datatype) = 0;
  /// Of a derived datatype: whether several elements of it are not in one piece.
  virtual bool has_gaps(MPI_Datatype datatype) = 0;
  virtual bool is_truncation(int error_code) = 0;
  /// How many datatypes MPI_Type_get_contents returns.
  virtual int components_in(MPI_Datatype datatype) = 0;

  Rank rank = 0;
  Handles handles;
  SpareArrays spare_arrays;
  bool has_started = false;
  int open_sessions = 0; ///< MPI_Init counts as one.
  /// Set by a binding that passes a temporary for the next call's new handle: the program's own variable.
  const void* variable = nullptr;
};

/// The calling rank. Each front end defines it.
Sink& current_sink(const Call& call);

} // namespace headroom::capture
