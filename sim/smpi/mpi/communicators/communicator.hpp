// What an MPI_Comm of the program points to. Its members come from the core; SMPI has a twin for collectives.
#pragma once

#include "attributes.hpp"
#include "sim/smpi/mpi/environment/labels.hpp"
#include "sim/core/mpi/ownership.hpp"
#include "traces/capture/arguments.hpp"

#include <string>

namespace headroom::smpi {

struct Topology {
  int kind = MPI_UNDEFINED;
  std::vector<int> dims{}; ///< Cartesian.
  std::vector<int> periods{};
  std::vector<int> index{}; ///< A graph.
  std::vector<int> edges{};
  std::vector<int> sources{}; ///< This rank's part of a distributed graph.
  std::vector<int> source_weights{};
  std::vector<int> destinations{};
  std::vector<int> destination_weights{};
  bool weighted = false;
};

class Communicator {
 public:
  /// `native` may be null: SMPI's twin is then made at the first collective.
  Communicator(const Membership& seat, MPI_Comm native);

  [[nodiscard]] int size() const { return static_cast<int>(group->ranks.size()); }
  [[nodiscard]] bool is_inter() const { return !group->remote.empty(); }
  /// Over the local group. Making it is a collective call in SMPI.
  MPI_Comm native();
  void free_native();

  std::shared_ptr<const Group> group;
  int rank = 0;
  std::shared_ptr<const Topology> topology;
  Attributes attributes;
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
  MPI_Info info = MPI_INFO_NULL;
  std::string name;

 private:
  MPI_Comm native_;
};

/// For a handle that capture has found to be alive.
Communicator& communicator(MPI_Comm comm);

/// Waits for the other members of the present constructor, and makes this rank's communicator, or none.
int construct(MPI_Comm parent, MPI_Comm* made);

/// Whether this MPI_Comm_split_type has anything to split by. Nodes are the only hardware here.
bool finds_hardware(const capture::Arguments& given);

/// The ranks that a neighborhood collective receives from, and those that it sends to.
std::pair<std::vector<int>, std::vector<int>> neighborhood_of(const Communicator& comm);

/// A new SMPI group of these ranks of MPI_COMM_WORLD.
MPI_Group group_of(const std::vector<Rank>& ranks);

} // namespace headroom::smpi
