// The options and the steps that `run`, `survey` and `wrap` share.
#pragma once

#include "observer_options.hpp"
#include "sim/launch/launcher.hpp"
#include "step_options.hpp"

namespace headroom::cli {

struct LiveRun {
  launch::LaunchMode mode = launch::LaunchMode::Enact;
  Words profiles{};
  platform::JobLayout layout{};
  std::optional<int> target_ranks{};
  StepOptions steps{};
  bool confirm = false;
  bool overwrite = false;
  ModelOptions models{};
  ReportOptions reports{};
  ObserverOptions observers{};
  launch::LaunchSettings settings{};

  /// The options that choose ranks and hosts, which `wrap` takes from smpirun instead.
  void add_layout_to(OptionList& options);
  /// All other options.
  void add_to(OptionList& options);

  /// Runs the program, delivers the report and gives the exit code.
  int execute(const Words& command);
};

} // namespace headroom::cli
