// Libraries such as HDF5 free inside MPI_Finalize all that the program has left open, which would hide every leak.
#pragma once

#include "sim/core/mpi/run_state.hpp"

#include <map>

namespace headroom::replay {

class FinalizeCleanup {
 public:
  /// Takes every event before `state` does. True if it frees, inside MPI_Finalize, one of many objects from one place.
  bool is_part(const Event& event, const RunState& state) {
    highest_ = std::max(highest_, event.handle);
    if (event.call->action != Action::Free || event.call->kind == Kind::Window) return false;
    const auto open = state.calls_of(event.rank);
    const ObjectRecord* freed = state.objects.find(event.rank, event.handle);
    if (open.empty() || open.front().event.call->action != Action::Finalize || freed == nullptr) return false;
    const auto [alive, is_new] = alive_.try_emplace(event.rank);
    for (Handle handle = kSelf + 1; is_new && handle <= highest_; ++handle)
      if (const ObjectRecord* record = state.objects.find(event.rank, handle)) ++alive->second[record->origin.site];
    return alive->second[freed->origin.site] >= kMany;
  }

 private:
  static constexpr int kMany = 8;

  std::map<Rank, std::map<SiteId, int>> alive_;
  Handle highest_ = kSelf;
};

} // namespace headroom::replay
