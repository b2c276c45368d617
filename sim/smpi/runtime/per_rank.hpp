// State that a rank needs only if its program uses some feature.
#pragma once

#include "process.hpp"

namespace headroom::smpi {

/// The calling rank's one `State`.
template <class State> State& per_rank() {
  static std::vector<State>* const states = [] {
    const InLayer in_layer(me());
    return new std::vector<State>(run().processes.size());
  }();
  return (*states)[static_cast<std::size_t>(me().rank)];
}

} // namespace headroom::smpi
