// The options that show a run as it goes: --watch and --steps. Without them there is no observer, and no cost.
#pragma once

#include "shared_options.hpp"
#include "sim/watch/resource_monitor.hpp"
#include "sim/watch/step_page.hpp"

namespace headroom::cli {

class ObserverOptions {
 public:
  /// --watch and --pace.
  void add_watch_to(OptionList& options);
  /// --steps, whose page becomes one of the `reports`, --steps-ranks and --steps-from.
  void add_steps_to(OptionList& options, ReportOptions& reports);

  /// The observers that were asked for. `ranks` is 0 if it is not known yet. Throws UserError.
  std::vector<RunObserver*> make(std::size_t profiles, int ranks = 0);
  [[nodiscard]] bool has_terminal() const { return watch_; }
  /// Ends the display of --watch. Call it before the report is printed.
  void leave_terminal();

 private:
  bool watch_ = false;
  int pace_ = 0;
  std::optional<Format> page_;
  std::vector<Rank> ranks_;
  std::optional<int> from_;
  std::optional<watch::ResourceMonitor> monitor_;
  std::optional<watch::StepPage> step_page_;
};

} // namespace headroom::cli
