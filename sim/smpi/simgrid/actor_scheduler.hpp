// Each rank is an actor of SimGrid's, as a platform's network and SMPI's algorithms need it.
#pragma once

#include "sim/smpi/runtime/scheduler.hpp"

#include <memory>

namespace headroom::smpi {

/// In SimGrid's own context.
std::unique_ptr<Scheduler> make_actor_scheduler(int ranks);

} // namespace headroom::smpi
