// What an MPI_Request of the program points to.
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
struct Generalized {
  std::function<int(MPI_Status*)> query;
  std::function<int()> free;
  std::function<int(bool complete)> cancel;
  bool complete = false;
  bool abandoned = false; ///< The program freed it before it completed it.
};

struct Request {
  /// What MPI_Start begins.
  struct Plan {
    Buffer data;
    const Call* call;
    bool has_peer;
  };

  Handle handle = kNoHandle;
  MPI_Comm comm = MPI_COMM_WORLD; ///< Whose handler gets its errors.
  bool active = true;
  bool is_persistent = false;
  std::shared_ptr<Transmission> send;
  std::shared_ptr<Reception> receive;
  std::shared_ptr<const CollectivePlan> collective;
  std::shared_ptr<Participation> participation;
  std::shared_ptr<Duplication> duplication;
  std::unique_ptr<Plan> plan;
  std::unique_ptr<Generalized> generalized;
  std::vector<std::shared_ptr<fortran::Section>> sections; ///< That stand in for its buffers.
};

/// Makes the request of the present call, and stores it for the program.
Request& new_request(MPI_Request* place);
inline Request& request_of(MPI_Request request) { return *reinterpret_cast<Request*>(request); }

/// Enters the collective of a request that the core has just begun.
void join_collective(Request& request);

bool is_done(const Request& request);
/// Waits for what is left of a request that is done, and fills in the status unless it is ignored.
int conclude(Request& request, MPI_Status* status);

} // namespace headroom::smpi
