// A trace on a SimGrid platform.
#pragma once

#include "options.hpp"

namespace headroom::cli {

struct PlatformRun {
  Machine machine;
  std::optional<double> seconds{};
  Words notes{};
};

/// Places the trace's ranks on the platform, and has SimGrid replay it there. Throws UserError and trace::Error.
PlatformRun time_on_platform(const std::filesystem::path& trace, MachineOptions options);

} // namespace headroom::cli
