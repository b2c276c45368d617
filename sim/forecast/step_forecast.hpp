// Forecasts a run of many steps from recordings of a few short ones.
#pragma once

#include "sim/replay/replay.hpp"
#include "use_by_length.hpp"

namespace headroom::forecast {

class StepForecast {
 public:
  StepForecast(std::int64_t target, std::vector<Profile> profiles, replay::MachineOverrides machine = {});

  void judge_on(replay::MachineOverrides machine) { machine_ = std::move(machine); }

  /// Recordings come in order of length. Both throw UserError and trace::Error.
  void add_shorter(const Recording& recording);
  /// The report on this run, with what a run of the target's length would meet. Longer ones may follow.
  Report conclude_with(const Recording& longest);

  /// After a report: the length up to which longer runs could change it.
  [[nodiscard]] std::int64_t wanted_steps() const { return wanted_steps_; }
  [[nodiscard]] std::int64_t calls_in_longest() const { return runs_.back().calls; }

 private:
  Report judge(const Recording& recording, bool forecasts);

  std::int64_t target_;
  std::vector<Profile> profiles_;
  replay::MachineOverrides machine_;
  StackTable stacks_;
  std::vector<CallCounts> runs_;
  std::map<std::string, UseByLength> uses_;    ///< By profile, of the runs that it let finish.
  std::map<std::string, Verdict> first_limit_; ///< By profile, from the shortest run that hit one.
  /// By profile and resource, a figure for each run.
  std::map<std::pair<std::string, std::string>, std::vector<std::int64_t>> peaks_;
  std::int64_t wanted_steps_ = 0;
};

} // namespace headroom::forecast
