// `replay --platform`: the machine that a trace's ranks get there, and the time that SimGrid's replay takes.
#pragma once

#include "machine_spec.hpp"
#include "models/api/model.hpp"
#include "sim/core/support/words.hpp"

namespace headroom::platform {

struct TimedReplay {
  Machine machine;
  std::optional<double> seconds{};
  Words notes{};
};

/// Places the trace's ranks on the platform, and has SimGrid replay it there. Throws UserError and trace::Error.
TimedReplay time_on_platform(const std::filesystem::path& trace, MachineSpec options);

} // namespace headroom::platform
