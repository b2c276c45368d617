#include "target_steps.hpp"

#include "sim/forecast/step_forecast.hpp"
#include "sim/report/common/queries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::launch {
namespace {

constexpr std::int64_t kUsualLongest = 80;
// A run that took more than one of these is not followed by one of twice its length.
constexpr std::int64_t kMostCalls = 2'000'000;
constexpr std::chrono::seconds kMostTime{10};

std::vector<std::int64_t> first_lengths(std::int64_t target) {
  const std::int64_t longest = std::min(target, kUsualLongest);
  std::vector<std::int64_t> lengths{longest / 4, longest / 2, longest};
  std::erase(lengths, 0);
  return lengths;
}

class StepRuns {
 public:
  StepRuns(std::int64_t target, Launcher& launcher, const platform::JobLayout& layout,
           const std::vector<Profile>& profiles)
      : forecast(target, profiles), launcher_(launcher), layout_(layout), profiles_(profiles) {}

  /// False if the program failed by itself, or the run was cut short: then `live` has the story.
  bool run(std::int64_t steps) {
    recording = recording_of(steps);
    live = launcher_.launch(order_of(steps));
    took = launcher_.last_duration();
    forecast.judge_on(launcher_.nodes_of_trace());
    return !launcher_.interrupted() && !report::has_outcome(live, Outcome::Incomplete) &&
           !report::has_outcome(live, Outcome::ProgramFailed);
  }

  void run_ahead(std::span<const std::int64_t> lengths) {
    std::vector<RunOrder> orders;
    for (const std::int64_t steps : lengths) orders.insert(orders.begin(), order_of(steps));
    launcher_.launch_ahead(orders);
  }

  StepReport conclude() {
    Report report = forecast.conclude_with(recording);
    report.mode = live.mode;
    report.command = live.command;
    report.simulated_seconds = live.simulated_seconds;
    report.folded = live.folded;
    report.notes = live.notes;
    return {std::move(report), recording.trace};
  }

  forecast::StepForecast forecast;
  forecast::Recording recording;
  Report live;
  process::Seconds took{};

 private:
  [[nodiscard]] forecast::Recording recording_of(std::int64_t steps) const {
    return {launcher_.scratch() / fmt::format("{}-steps.hrt", steps), steps};
  }
  [[nodiscard]] RunOrder order_of(std::int64_t steps) const {
    return {layout_, profiles_, LaunchMode::Observe, ShortRun{steps, recording_of(steps).trace}};
  }

  Launcher& launcher_;
  const platform::JobLayout& layout_;
  const std::vector<Profile>& profiles_;
};

} // namespace

StepReport forecast_over_steps(const StepTarget& target, Launcher& launcher, const platform::JobLayout& layout,
                               const std::vector<Profile>& profiles) {
  StepRuns runs(target.steps, launcher, layout, profiles);
  const auto without_forecast = [&] {
    runs.live.notes.push_back(
        fmt::format("there is no forecast for {} steps, since the run of {} did not get to its end", target.steps,
                    runs.recording.steps));
    return StepReport{runs.live, {}};
  };
  const std::vector<std::int64_t> lengths = target.lengths.empty() ? first_lengths(target.steps) : target.lengths;
  for (const std::int64_t steps : lengths) {
    if (!runs.run(steps)) return without_forecast();
    if (steps == lengths.front()) runs.run_ahead(std::span(lengths).subspan(1));
    if (steps != lengths.back()) runs.forecast.add_shorter(runs.recording);
  }
  StepReport result = runs.conclude();
  while (target.lengths.empty() && runs.recording.steps < std::min(runs.forecast.wanted_steps(), target.steps) &&
         runs.forecast.calls_in_longest() <= kMostCalls && runs.took <= kMostTime) {
    if (runs.run(std::min(2 * runs.recording.steps, target.steps))) {
      result = runs.conclude();
      continue;
    }
    if (report::has_outcome(runs.live, Outcome::ProgramFailed) && !report::has_outcome(result.report, Outcome::Limit))
      return without_forecast();
    result.report.notes.push_back(
        fmt::format("a run of {} steps, which would have made the forecast surer, did not get to its end: {}",
                    runs.recording.steps, runs.live.verdicts.front().ending.message));
    break;
  }
  return result;
}

} // namespace headroom::launch
