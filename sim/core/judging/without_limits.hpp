// A judge with this profile on this machine never holds a rank back or ends the run, so it measures what the whole
// run needs of each resource.
#pragma once

#include "sim/core/profile.hpp"

namespace headroom {

inline Profile without_limits(Profile profile) {
  for (Profile::Choice& model : profile.models) model.settings = {};
  profile.waits_only_where_it_must = true;
  return profile;
}

inline Machine without_caps(Machine machine) {
  for (Node& node : machine.nodes) node.memory = node.shared_memory = {.known = true};
  return machine;
}

} // namespace headroom
