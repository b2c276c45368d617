// What an MPI_Request stands for. Whether it is finished is the core's to say.
#pragma once

#include "transport.hpp"

#include <functional>
#include <optional>

namespace headroom::smpi {

struct CollectivePlan;
struct Duplication;
class Participation;
namespace fortran {
class Section;
}

/// A request that the program completes itself.
struct GeneralizedRequest {
  RequestFunctions functions;
  bool complete = false;
  bool abandoned = false; ///< The program freed it before it completed it.
};

struct Request {
  /// What MPI_Start begins.
  struct PersistentTransfer {
    Buffer data;
    const Call* call;
    bool has_peer;
  };

  Handle handle = kNoHandle;      ///< In the events.
  MPI_Comm comm = MPI_COMM_WORLD; ///< Whose handler gets its errors.
  bool active = true;
  bool is_persistent = false;
  int partitions = 0; ///< Of a partitioned request.
  std::shared_ptr<Transmission> send;
  std::shared_ptr<Reception> receive;
  std::shared_ptr<const CollectivePlan> collective;
  std::shared_ptr<Participation> participation;
  std::shared_ptr<Duplication> duplication;
  std::unique_ptr<PersistentTransfer> plan;
  std::unique_ptr<GeneralizedRequest> generalized;
  std::vector<std::shared_ptr<fortran::Section>> sections; ///< That stand in for its buffers.
};

/// What an MPI_Message stands for. The core holds the message itself.
struct ProbedMessage {};

/// Makes the request of the present call, and stores it for the program.
Request& new_request(MPI_Request* place);
Request& request_of(MPI_Request request);

/// Whether it is active, and a wait for it would return.
bool is_ready(MPI_Request request);
/// Whether a poll would find it finished.
bool has_arrived(MPI_Request handle);

/// Enters the collective of a request that the core has just begun.
void join_collective(Request& request);

/// For a request that the core says is finished: lets the time of its transfers pass, and fills in the status unless it
/// is ignored.
int conclude(Request& request, MPI_Status* status);

} // namespace headroom::smpi
