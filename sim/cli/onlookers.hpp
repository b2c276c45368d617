// The options that show a run as it goes: --watch and --steps. Without them there is no observer, and no cost.
#pragma once

#include "options.hpp"
#include "sim/watch/film.hpp"
#include "sim/watch/gauges.hpp"

namespace headroom::cli {

class Onlookers {
 public:
  /// --watch and --pace.
  void add_watch_to(Options& options);
  /// --steps, whose page becomes one of the `reports`, --steps-ranks and --steps-from.
  void add_steps_to(Options& options, ReportOptions& reports);

  /// For a run under so many profiles, and of so many ranks if that is known. Throws UserError.
  std::vector<RunObserver*> observers(std::size_t profiles, int ranks = 0);
  [[nodiscard]] bool has_terminal() const { return watch_; }
  /// Before the report is printed.
  void leave_terminal();

 private:
  bool watch_ = false;
  int pace_ = 0;
  std::optional<Format> page_;
  std::vector<Rank> ranks_;
  std::optional<int> from_;
  std::optional<watch::Gauges> gauges_;
  std::optional<watch::Film> film_;
};

} // namespace headroom::cli
