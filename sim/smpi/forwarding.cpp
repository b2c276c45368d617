#include "forwarding.hpp"

#include "process.hpp"
#include "request.hpp"

#include <fmt/core.h>

namespace headroom::smpi {

MPI_Comm native(MPI_Comm comm) { return communicator(comm).native(); }

int unsupported() {
  Process& process = me();
  process.fail(Ending::Type::Unsupported,
               fmt::format("rank {} called {}, which cannot be simulated", process.rank, process.level().call->name));
}

void before_forwarding() {
  Process& process = me();
  const auto& [call, given, event, from_program] = process.level();
  if (call->action != Action::Collective) return;
  if (given->comm && communicator(*given->comm).is_inter())
    process.fail(
        Ending::Type::Unsupported,
        fmt::format("rank {} called {} on an intercommunicator, which cannot be simulated", process.rank, call->name));
  process.enter_smpi();
}

int after_forwarding(int code) {
  Process& process = me();
  const Process::Level level = process.level();
  if (level.call->action == Action::Collective) {
    process.leave_smpi();
    if (code == MPI_SUCCESS) code = process.wait_for_call();
  }
  if (code == MPI_SUCCESS && level.given->request != nullptr) {
    const MPI_Request smpis = *level.given->request;
    new_request(level.given->request).native = smpis;
  }
  return code;
}

} // namespace headroom::smpi
