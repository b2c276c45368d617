#include "projected_use.hpp"

#include <algorithm>

namespace headroom::forecast {
namespace {

/// From the steps of the first loop in which one of the holders grows to the end.
std::optional<ProjectedUse> project_by_steps(const GrowingHolders& growing, const LongestRun& run) {
  const ResourceAccount& account = *growing.account;
  const Holding& earliest = **std::ranges::min_element(
      growing.holdings, {}, [](const Holding* holding) { return holding->trend.last_growth(); });
  const StepClock& clock = run.clock();
  const StepLoop* loop = clock.loop_at(earliest.clock_rank, earliest.trend.last_growth());
  const std::int64_t shorter = run.by_length(account, growing.owner, earliest).end()[-2].step;
  if (loop == nullptr || loop->step_of(earliest.trend.last_growth()) < shorter) return std::nullopt;

  std::map<std::int64_t, Rise> highest;
  const std::vector<Rise>& log = account.resource().level ? growing.rises() : account.balance(growing.owner).rises;
  for (const Rise& rise : log) {
    const StepLoop* own = clock.loop_at(rise.rank, rise.calls);
    if (own == nullptr || rise.origin.call == nullptr) continue;
    if (rise.rank == earliest.clock_rank && own < loop) continue;
    const std::int64_t step = rise.rank == earliest.clock_rank && own > loop ? run.steps : own->step_of(rise.calls);
    if (Rise& known = highest[step]; rise.in_use > known.in_use) known = rise;
  }
  // The first step has set-up in it, or is not all in the log; the last has the program's ending.
  if (!highest.empty()) highest.erase(highest.begin());
  const auto last = highest.extract(run.steps);
  std::vector<Point> points;
  std::vector<Rise> rises;
  for (const auto& [step, rise] : highest) {
    points.push_back({step, rise.in_use});
    rises.push_back(rise);
  }
  auto series = Extrapolation::of_steps(std::move(points), run.steps - 1);
  if (!series) return std::nullopt;
  ProjectedUse projected{std::move(*series), std::move(rises)};
  if (last && projected.series.is_exact()) {
    projected.ending = std::max<std::int64_t>(last.mapped().in_use - projected.series.at(run.steps), 0);
    projected.in_ending = last.mapped();
  }
  return projected;
}

/// From the peaks alone, as for an array of handles with one for each step, made before the first.
std::optional<ProjectedUse> project_by_lengths(const GrowingHolders& growing, const LongestRun& run) {
  GrowingHolders latest = growing;
  std::ranges::sort(latest.holdings, std::greater{},
                    [](const Holding* holding) { return holding->trend.last_growth(); });
  const std::vector<Rise> log = latest.rises();
  if (log.empty()) return std::nullopt;
  std::vector<Point> sum;
  std::vector<StackId> counted;
  for (const Holding* holding : growing.holdings) {
    const StackId stack = run.stacks.of(holding->claim.origin);
    if (std::ranges::count(counted, stack) > 0) continue;
    counted.push_back(stack);
    const std::vector<Point> points = run.by_length(*growing.account, growing.owner, *holding);
    sum.resize(points.size());
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = {points[i].step, sum[i].value + points[i].value};
  }
  const std::int64_t rest = log.back().in_use - sum.back().value;
  for (Point& point : sum) point.value += rest;
  const std::vector<Rise> rises(sum.size(), log.back());
  auto series = Extrapolation::of_lengths(std::move(sum));
  return series ? std::optional(ProjectedUse{std::move(*series), rises}) : std::nullopt;
}

} // namespace

std::optional<ProjectedUse> project_use(const GrowingHolders& growing, const LongestRun& run) {
  std::optional<ProjectedUse> in_loop = project_by_steps(growing, run);
  if (!in_loop) return project_by_lengths(growing, run);
  const StepClock& clock = run.clock();
  const auto loop_of = [&](const Holding* holding) {
    const StepLoop* loop = clock.loop_at(holding->clock_rank, holding->trend.last_growth());
    return loop != nullptr && holding->trend.first_growth() <= loop->last ? loop : nullptr;
  };
  const bool has_one_loop = std::ranges::all_of(growing.holdings, [&](const Holding* holding) {
    return holding->clock_rank != growing.holdings.front()->clock_rank ||
           loop_of(holding) == loop_of(growing.holdings.front());
  });
  const bool fails = growing.account->limit(growing.owner).exceeded_by(in_loop->series.at(run.target));
  return has_one_loop || fails ? in_loop : project_by_lengths(growing, run);
}

std::optional<Forecast> forecast_from(const ProjectedUse& projected, std::int64_t limit,
                                      const std::optional<Forecast>& known, const LongestRun& run) {
  const auto crossing = projected.series.crossing(limit);
  if (!crossing) return std::nullopt;
  const bool fails_in_ending =
      crossing->step > run.target && projected.series.at(run.target) + projected.ending > limit;
  const std::int64_t step = fails_in_ending ? run.target : crossing->step;
  const double times = static_cast<double>(step) / static_cast<double>(run.steps);
  Rise failing = fails_in_ending ? *projected.in_ending : projected.rises[crossing->repeats_point];
  for (const auto count : {&Rise::call_index, &Rise::calls})
    failing.*count = static_cast<std::int64_t>(std::min(static_cast<double>(failing.*count) * times, 4e18));
  Forecast forecast = forecast_of({failing, false}, run.evidence.resolve);
  if (known && !fails_in_ending) {
    forecast = *known;
    forecast.exact = known->exact && projected.series.is_exact();
  }
  forecast.step = step;
  forecast.exact_step = projected.series.is_exact();
  forecast.times = times_as_long(step, run.steps);
  return forecast;
}

} // namespace headroom::forecast
