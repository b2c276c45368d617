// Who waits for whom when no rank can go on.
#pragma once

#include "sim/core/mpi/run_state.hpp"
#include "site_resolver.hpp"

namespace headroom {

struct Deadlock {
  Finding finding;              ///< As a deadlock of the program's own.
  std::optional<Finding> eager; ///< The same as the fault of an eager limit, if a send waits only because of one.
  std::vector<std::pair<Rank, std::int64_t>> stuck; ///< Each waiting rank, and its calls so far.
  Limit limit{};                                    ///< That eager limit,
  std::int64_t largest = 0;                         ///< and the largest message that it holds back.
};

Deadlock analyse_deadlock(const RunState& state, const ModelSet& models, const SiteResolver& resolve);

} // namespace headroom
