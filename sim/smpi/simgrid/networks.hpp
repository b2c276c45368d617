// The two kinds of simulated network.
#pragma once

#include "sim/smpi/runtime/network.hpp"

#include <simgrid/forward.h>

namespace headroom::smpi {

/// The generated cluster: a transfer takes a fixed latency plus its size over a fixed bandwidth, and none
/// slows another. A verdict needs the order of events and not their exact times, and this spares SimGrid's solver.
std::unique_ptr<Network> make_uniform_network(int ranks);

/// A user's platform: every message crosses SimGrid's links. `hosts` has one entry for each rank.
std::unique_ptr<Network> make_platform_network(std::vector<simgrid::s4u::Host*> hosts);

} // namespace headroom::smpi
