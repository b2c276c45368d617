// Judges every launch of a recording.
#pragma once

#include "files.hpp"
#include "replay.hpp"

namespace headroom::replay {

using ObserversOf = std::function<std::vector<RunObserver*>(const trace::Contents& first_launch)>;

/// With several launches, each verdict names its own. The observers see the first. Throws trace::Error.
Report replay_launches(const Launches& launches, const std::vector<Profile>& profiles, const MachineOverrides& changes,
                       const ObserversOf& observers_of = {});

} // namespace headroom::replay
