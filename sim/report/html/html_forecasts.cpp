// Use against ranks or steps. The target lies far beyond the runs, so both axes are logarithmic.
#include "html_sections.hpp"
#include "sim/report/common/wording.hpp"

#include <algorithm>
#include <cmath>

namespace headroom::report {
namespace {

struct ForecastPlot {
  std::string_view axis; ///< "ranks" or "steps".
  std::string resource;
  std::string unit;
  std::vector<std::pair<std::int64_t, std::int64_t>> measured{};
  std::int64_t target = 0;
  std::int64_t predicted = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::optional<std::int64_t> limit{};
  std::optional<std::int64_t> fails_at{};
};

/// From a power of ten to a little above the largest value.
class LogScale {
 public:
  LogScale(std::int64_t least, std::int64_t most, int from, int to)
      : least_(std::floor(log_of(least))), most_(std::max(log_of(most), least_ + 1) * 1.03), from_(from), to_(to) {}

  [[nodiscard]] int at(std::int64_t value) const {
    return from_ + static_cast<int>(
                       std::lround(std::clamp((log_of(value) - least_) / (most_ - least_), 0.0, 1.0) * (to_ - from_)));
  }

  /// Powers of ten, or of 32 for sizes.
  [[nodiscard]] std::vector<std::int64_t> ticks(std::int64_t base) const {
    constexpr double kMostTicks = 6;
    std::int64_t factor = base;
    while ((most_ - least_) / log_of(factor) > kMostTicks) factor *= base;
    std::vector<std::int64_t> ticks;
    for (std::int64_t tick = 1; log_of(tick) <= most_ && tick <= INT64_MAX / factor; tick *= factor)
      if (log_of(tick) >= least_) ticks.push_back(tick);
    return ticks;
  }

 private:
  static double log_of(std::int64_t value) { return std::log10(static_cast<double>(std::max<std::int64_t>(value, 1))); }

  double least_;
  double most_;
  int from_;
  int to_;
};

Markup forecast_figure(const ForecastPlot& plot, const std::string& caption) {
  constexpr int kPlotLeft = 58;
  constexpr int kPlotRight = 425;
  constexpr int kPlotTop = 22;
  constexpr int kPlotBottom = 190;
  if (plot.measured.empty()) return {};
  const auto [least, most] = std::ranges::minmax(plot.measured, {}, &std::pair<std::int64_t, std::int64_t>::second);
  const std::int64_t end = std::max({plot.target, plot.fails_at.value_or(0), plot.measured.back().first});
  const LogScale x(plot.measured.front().first, end, kPlotLeft, kPlotRight);
  const LogScale y(std::min({least.second, plot.low, plot.limit.value_or(INT64_MAX)}),
                   std::max({most.second, plot.high, plot.limit.value_or(0)}), kPlotBottom, kPlotTop);

  Markup drawing;
  for (const std::int64_t tick : y.ticks(plot.unit == "bytes" ? 32 : 10))
    drawing += markup("<path class=grid d='M{} {}H{}'/><text x={} y={} class=end>{}</text>", kPlotLeft, y.at(tick),
                      kPlotRight, kPlotLeft - 5, y.at(tick) + 4, brief_figure(tick, plot.unit));
  for (const std::int64_t tick : x.ticks(10))
    drawing += markup("<path class=axis d='M{0} {1}v4'/><text x={0} y={2} class=centre>{3}</text>", x.at(tick),
                      kPlotBottom, kPlotBottom + 16, brief_figure(tick, ""));
  drawing += markup("<path class=axis d='M{0} {1}V{2}H{3}'/><text x={3} y={4} class=end>{5}</text>"
                    "<path class=target d='M{6} {2}V{7}'/><text x={8} y={9} class={10}>target: {11}</text>",
                    kPlotLeft, kPlotTop, kPlotBottom, kPlotRight, kPlotBottom + 31, plot.axis, x.at(plot.target),
                    kPlotTop - 6, x.at(plot.target), kPlotTop - 10,
                    std::string_view(x.at(plot.target) > kPlotRight / 2 ? "end" : "start"), grouped(plot.target));
  const Markup last = markup("{} {}", x.at(plot.measured.back().first), y.at(plot.measured.back().second));
  drawing +=
      markup("<path class=range d='M{0} {1} {2}V{3}z'/>", last, x.at(plot.target), y.at(plot.low), y.at(plot.high));
  std::vector<std::pair<std::int64_t, std::int64_t>> ahead{{plot.target, plot.predicted}};
  if (plot.fails_at && plot.limit && *plot.fails_at > plot.measured.back().first)
    ahead.emplace_back(*plot.fails_at, *plot.limit);
  std::ranges::sort(ahead);
  Markup path = last;
  for (const auto& [at, use] : ahead) path += markup(" {} {}", x.at(at), y.at(use));
  drawing += markup("<path class=forecast d='M{}'/>", path);
  if (plot.limit)
    drawing +=
        markup("<path class=limit d='M{0} {1}H{2}'/><text x={3} y={4} class=fails>limit: {5}</text>", kPlotLeft,
               y.at(*plot.limit), kPlotRight, kPlotLeft + 5, y.at(*plot.limit) - 4, figure(*plot.limit, plot.unit));
  for (const auto& [at, use] : plot.measured)
    drawing += markup("<circle class=run cx={} cy={} r=3 />", x.at(at), y.at(use));
  if (plot.fails_at && plot.limit)
    drawing += markup("<circle class=fails cx={} cy={} r=5 />", x.at(*plot.fails_at), y.at(*plot.limit));
  return markup(
      "<figure class='by-{0}'><svg viewBox='0 0 440 226' role=img aria-label='Use of {1} against {0}'>{2}</svg>"
      "<figcaption><b>{1}</b> {3}. Blue dots are runs; the dashed line is the forecast{4}.</figcaption></figure>",
      plot.axis, plot.resource, drawing, caption,
      std::string_view(plot.low < plot.high ? ", and the shade its range" : ""));
}

} // namespace

Markup ranks_chart(const Verdict& verdict, const Growth& growth) {
  const Scaling& scaling = verdict.scaling.value();
  const bool has_range = growth.range.size() == 2;
  ForecastPlot plot{.axis = "ranks",
                    .resource = growth.resource,
                    .unit = growth.unit,
                    .target = scaling.target_ranks,
                    .predicted = growth.predicted,
                    .low = has_range ? growth.range[0] : growth.predicted,
                    .high = has_range ? growth.range[1] : growth.predicted,
                    .limit = growth.limit,
                    .fails_at = growth.fails_from};
  for (std::size_t i = 0; i < std::min(growth.peaks.size(), scaling.measured_ranks.size()); ++i)
    if (growth.peaks[i] > 0 && scaling.measured_ranks[i] < growth.fails_from.value_or(INT64_MAX))
      plot.measured.emplace_back(scaling.measured_ranks[i], growth.peaks[i]);
  const std::string low = figure(plot.low, plot.unit);
  const std::string high = figure(plot.high, plot.unit);
  return forecast_figure(
      plot, fmt::format("under {}: {} at {} ranks{}", verdict.profile, low == high ? low : low + " to " + high,
                        grouped(plot.target),
                        growth.fails_from ? fmt::format("; fails from {}", grouped(*growth.fails_from)) : ""));
}

Markup steps_chart(const ProfileFinding& found, const Report& report) {
  const Finding& f = *found.finding;
  const ResourceUse* use = use_of(*found.verdict, f.resource);
  if (!report.target_steps || !f.at_target || use == nullptr) return {};
  ForecastPlot plot{.axis = "steps",
                    .resource = f.resource,
                    .unit = f.unit,
                    .target = *report.target_steps,
                    .predicted = *f.at_target,
                    .low = *f.at_target,
                    .high = *f.at_target,
                    .limit = f.limit,
                    .fails_at = f.forecast ? f.forecast->step : std::nullopt};
  for (std::size_t i = 0; i < std::min(use->peaks_by_steps.size(), report.tried_steps.size()); ++i)
    if (use->peaks_by_steps[i] > 0) plot.measured.emplace_back(report.tried_steps[i], use->peaks_by_steps[i]);
  return forecast_figure(plot, fmt::format("under {}: {} after {} steps{}", found.verdict->profile,
                                           figure(plot.predicted, f.unit), grouped(plot.target),
                                           plot.fails_at ? "; fails " + step_phrase(f.forecast.value()) : ""));
}

} // namespace headroom::report
