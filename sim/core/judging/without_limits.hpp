// With these two, a judge sees what the whole run needs.
#pragma once

#include "sim/core/profile.hpp"

namespace headroom {

inline Profile without_limits(Profile profile) {
  for (Profile::Choice& model : profile.models) model.settings = {};
  return profile;
}

inline Machine without_caps(Machine machine) {
  for (Node& node : machine.nodes) node.memory = node.shared_memory = {.known = true};
  return machine;
}

} // namespace headroom
