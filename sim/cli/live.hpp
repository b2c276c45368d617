// What run, survey and wrap have in common.
#pragma once

#include "launcher.hpp"
#include "onlookers.hpp"

namespace headroom::cli {

struct LiveRun {
  Launcher::Mode mode = Launcher::Mode::Enact;
  Words profiles{};
  Layout layout{};
  std::optional<int> target_ranks{};
  bool confirm = false;
  bool overwrite = false;
  ModelOptions models{};
  ReportOptions reports{};
  Onlookers onlookers{};
  Launcher::Settings settings{};

  /// The options that choose ranks and hosts, which under wrap are smpirun's business.
  void add_layout_to(Options& options);
  /// All the others.
  void add_to(Options& options);

  /// Runs the program, delivers the report and gives the exit code.
  int execute(const Words& command);
};

} // namespace headroom::cli
