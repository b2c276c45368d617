// State that the members of one collective call share. All ranks live in one address space.
#pragma once

#include "sim/core/mpi/collectives.hpp"

#include <memory>

namespace headroom::smpi {

/// All members get the same object. The core has checked that they are in the same kind of call.
template <class State> std::shared_ptr<State> shared_state(const CollectiveMember& participant) {
  std::shared_ptr<void>& payload = participant.operation->payload;
  if (!payload) payload = std::make_shared<State>();
  return std::static_pointer_cast<State>(payload);
}

} // namespace headroom::smpi
