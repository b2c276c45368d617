// Use over time, and by rank. Both are thinned to their size on the page, whatever the size of the job.
#include "html_sections.hpp"
#include "sim/report/common/wording.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace headroom::report {
namespace {

constexpr int kLeft = 52;
constexpr int kTop = 14;
constexpr int kWidth = 260;
constexpr int kHeight = 110;
/// A limit further above the peak than this would flatten the curve.
constexpr std::int64_t kFarAbove = 50;

constexpr std::size_t kBins = 128;
constexpr int kShades = 8;

int scaled(std::int64_t value, std::int64_t most, int size) {
  const double part = static_cast<double>(value) / static_cast<double>(std::max<std::int64_t>(most, 1));
  return static_cast<int>(std::lround(std::clamp(part, 0.0, 1.0) * size));
}

struct Axes {
  std::int64_t calls;
  std::int64_t top;

  [[nodiscard]] int x(std::int64_t value) const { return kLeft + scaled(value, calls, kWidth); }
  [[nodiscard]] int y(std::int64_t value) const { return kTop + kHeight - scaled(value, top, kHeight); }
};

const Forecast* forecast_for(const Verdict& verdict, const std::string& resource) {
  for (const Finding& finding : verdict.findings)
    if (finding.resource == resource && finding.forecast && !finding.forecast->ranks &&
        finding.forecast->calls > calls_in_run(verdict))
      return &*finding.forecast;
  return nullptr;
}

/// The use as a step curve up to call `end`. Of the samples that fall on the same few pixels, the highest is drawn.
Markup curve(const std::vector<Sample>& history, std::int64_t end, const Axes& axes) {
  constexpr int kStep = 3;
  Markup path = markup("M{} {}", kLeft, axes.y(0));
  for (auto sample = history.begin(); sample != history.end();) {
    const int until = axes.x(sample->calls) + kStep;
    const auto next = std::find_if(sample, history.end(), [&](const Sample& s) { return axes.x(s.calls) >= until; });
    const Sample& highest = *std::ranges::max_element(sample, next, {}, &Sample::in_use);
    path += markup("H{}V{}", axes.x(highest.calls), axes.y(highest.in_use));
    sample = next;
  }
  return markup("<path class=use d='{}V{}H{}'/>", path, axes.y(history.back().in_use), axes.x(end));
}

Markup frame(const Axes& axes, const std::string& unit) {
  return markup("<path class=axis d='M{0} {1}V{2}H{3}'/><text x={4} y={5} class=end>{6}</text>"
                "<text x={4} y={2} class=end>0</text><text x={3} y={7} class=end>{8} MPI calls</text>",
                kLeft, kTop, kTop + kHeight, kLeft + kWidth, kLeft - 5, kTop + 4, brief_figure(axes.top, unit),
                kTop + kHeight + 15, brief_figure(axes.calls, ""));
}

std::string caption_of(const Verdict& verdict, const ResourceUse& use, const Forecast* forecast, bool limit_drawn) {
  std::string caption = "peak " + share(use.peak, use.limit, use.unit, use.provenance);
  if (const Finding* f = first_failure(verdict); f != nullptr && is_eager_deadlock(*f) && f->resource == use.resource)
    return fmt::format("{}; the job hangs because one message is larger than the {} that are buffered", caption,
                       amount(f->limit.value_or(0), f->unit));
  if (!use.limit) return caption + (use.known ? "; no limit" : "; the limit is unknown");
  if (forecast != nullptr)
    return fmt::format("{}; would fail {} call {} of {}", caption, forecast->exact ? "in" : "near",
                       grouped(forecast->call_index), forecast->call);
  return limit_drawn ? caption : caption + "; the limit is off the chart";
}

/// One path for each shade, of the runs of bins that have it.
Markup heat_strip(const ResourceUse& use) {
  const std::size_t bins = std::min(kBins, use.peaks.size());
  std::vector<int> shades(bins);
  for (std::size_t owner = 0; owner < use.peaks.size(); ++owner) {
    int& shade = shades[owner * bins / use.peaks.size()];
    if (use.peaks[owner] > 0) shade = std::max({shade, 1, scaled(use.peaks[owner], use.peak, kShades)});
  }
  std::array<Markup, kShades + 1> runs;
  for (std::size_t from = 0, to = 0; from < bins; from = to) {
    while (to < bins && shades[to] == shades[from]) ++to;
    runs.at(shades[from]) += markup("M{} 1h{}", from, to - from);
  }
  Markup paths;
  for (int shade = 1; shade <= kShades; ++shade)
    if (!runs.at(shade).text.empty())
      paths += markup("<path opacity={:.2f} d='{}'/>", 1.0 * shade / kShades, runs.at(shade));
  return markup("<svg class=strip viewBox='0 0 {} 2' preserveAspectRatio=none aria-hidden=true>{}</svg>", bins, paths);
}

} // namespace

Markup use_chart(const Verdict& verdict, const ResourceUse& use) {
  if (use.history.empty()) return {};
  const Forecast* forecast = use.limit ? forecast_for(verdict, use.resource) : nullptr;
  const std::int64_t limit = use.limit.value_or(0);
  const bool limit_drawn = use.limit && (forecast != nullptr || limit / kFarAbove <= use.peak);
  const Sample& last = use.history.back();
  const std::int64_t end = calls_in_run(verdict);
  const Axes axes{.calls = std::max(end, forecast != nullptr ? forecast->calls : 0),
                  .top = std::max(use.peak, limit_drawn ? limit : 0)};

  Markup drawing = frame(axes, use.unit);
  if (limit_drawn)
    drawing += markup("<path class=limit d='M{0} {1}h{2}'/><text x={3} y={4} class=fails>limit</text>", kLeft,
                      axes.y(limit), kWidth, kLeft + 5, axes.y(limit) - 4);
  if (forecast != nullptr)
    drawing += markup("<path class=forecast d='M{0} {1} {2} {3}'/><circle class=fails cx={2} cy={3} r=4 />",
                      axes.x(end), axes.y(last.in_use), axes.x(forecast->calls), axes.y(limit));
  drawing += curve(use.history, end, axes);
  return markup("<figure><svg viewBox='0 -4 320 148' role=img aria-label='Use of {0} over time'>{1}</svg>"
                "<figcaption><b>{0}</b> {2}</figcaption></figure>",
                use.resource, drawing, caption_of(verdict, use, forecast, limit_drawn));
}

Markup heat_map(const Verdict& verdict) {
  Markup rows;
  for (const ResourceUse& use : verdict.resources) {
    if (use.peaks.empty()) continue;
    const auto [least, most] = std::ranges::minmax_element(use.peaks);
    const std::string where = *least == *most ? fmt::format("every {}", scope_noun(use.scope))
                                              : fmt::format("{} {} of {}; least {}", scope_noun(use.scope),
                                                            std::ranges::max_element(use.peaks) - use.peaks.begin(),
                                                            use.peaks.size(), figure(*least, use.unit));
    rows += markup("<tr><th scope=row>{}<td class=heat>{}<td>{} on {}", use.resource, heat_strip(use),
                   figure(*most, use.unit), where);
  }
  if (rows.text.empty()) return {};
  return wide_table("Peak use by rank", markup("<tr><th>Resource<th>Peak by rank, node or NIC, from 0; the fullest is "
                                               "strongest<th>Most{}",
                                               rows));
}

} // namespace headroom::report
