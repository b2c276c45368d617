#pragma once

#include "sim/smpi/runtime/network.hpp"

#include <simgrid/forward.h>

namespace headroom::smpi {

/// A user's platform: every message crosses SimGrid's links. `hosts` has one entry for each rank.
std::unique_ptr<Network> make_platform_network(std::vector<simgrid::s4u::Host*> hosts);

} // namespace headroom::smpi
