// What an MPI_Comm stands for. Its members come from the core.
#pragma once

#include "attributes.hpp"
#include "sim/core/mpi/ownership.hpp"
#include "sim/smpi/mpi/environment/info.hpp"
#include "sim/smpi/simgrid/native/smpi_calls.hpp"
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
  explicit Communicator(const Membership& membership, native::SmpiCommunicator in_smpi = {});

  [[nodiscard]] int size() const { return static_cast<int>(group->ranks.size()); }
  [[nodiscard]] bool is_inter() const { return !group->remote.empty(); }
  /// SMPI's communicator over the local group, for the collectives that SMPI runs. Making it is one of those.
  native::SmpiCommunicator in_smpi();
  void free_in_smpi();

  std::shared_ptr<const Group> group;
  int rank = 0;
  std::shared_ptr<const Topology> topology;
  Attributes attributes;
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
  Info hints;
  std::string name;

 private:
  native::SmpiCommunicator in_smpi_;
};

/// Null for a handle that is null, freed or made up.
Communicator* find_communicator(MPI_Comm comm);
/// For a handle that capture has found to be alive.
Communicator& communicator(MPI_Comm comm);

/// Waits for the other members of the present constructor, and makes this rank's communicator, or none.
int construct(MPI_Comm parent, MPI_Comm* made);

/// The color of an MPI_Comm_split_type. A node has one package, and a core for each rank.
std::int32_t hardware_color(const capture::Arguments& given);

} // namespace headroom::smpi
