#include "duplication.hpp"

#include "sim/smpi/runtime/process.hpp"

namespace headroom::smpi {
namespace {

/// The calling rank's, oldest first, for as long as they have a request.
std::deque<std::shared_ptr<Duplication>>& pending() {
  static std::map<Rank, std::deque<std::shared_ptr<Duplication>>> by_rank;
  return by_rank[me().rank];
}

bool is_refused(const Duplication& duplication) {
  return duplication.operation->done && run().judge.state().objects.find(me().rank, duplication.made) == nullptr;
}

} // namespace

std::shared_ptr<Duplication> present_duplication() {
  const Event* event = me().active_call().event;
  if (event == nullptr || event->call->action != Action::Construct || event->call->timing != Timing::Nonblocking)
    return nullptr;
  const ObjectRecord* request = run().judge.state().objects.find(me().rank, event->request);
  if (request == nullptr || !request->work.collective.operation) return nullptr;
  auto& all = pending();
  if (!all.empty() && all.back()->operation == request->work.collective.operation) return all.back();
  while (!all.empty() && all.front().use_count() == 1) all.pop_front();
  return all.emplace_back(
      std::make_shared<Duplication>(Duplication{request->work.collective.operation, event->handle}));
}

bool fail_duplications(int error) {
  const auto present = present_duplication(); // It has no request yet, and this keeps it in the list.
  bool any = false;
  for (const auto& each : pending()) {
    const bool has_request = each.use_count() > 1;
    if (!has_request || each->error != MPI_SUCCESS || !is_refused(*each)) continue;
    each->error = error;
    any = true;
  }
  return any;
}

} // namespace headroom::smpi
