#pragma once

#include "sim/smpi/job.hpp"

#include <simgrid/forward.h>

namespace headroom::smpi {

/// The nodes that the ranks are on, with their memory. Throws UserError on a property that is no size.
Machine machine_of(const Job& job, const std::vector<simgrid::s4u::Host*>& hosts);

} // namespace headroom::smpi
