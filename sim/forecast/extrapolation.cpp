#include "extrapolation.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace headroom::forecast {
namespace {

constexpr std::int64_t kBeyondAnyRun = std::int64_t{1} << 48;
constexpr long double kLargest = 4e18L;

/// The lowest number from `from` up that passes a test which all higher ones pass too.
template <class Test> std::optional<std::int64_t> first_from(std::int64_t from, Test test) {
  if (!test(kBeyondAnyRun)) return std::nullopt;
  std::int64_t low = from;
  for (std::int64_t high = kBeyondAnyRun; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (test(middle))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

std::int64_t whole(long double value) { return static_cast<std::int64_t>(std::min(value, kLargest)); }

std::int64_t difference(std::span<const Point> points, std::size_t index, std::size_t period, int degree) {
  const std::int64_t gain = points[index].value - points[index - period].value;
  return degree == 1 ? gain : gain - difference(points, index - period, period, 1);
}

/// The index from which the points repeat with that period. A point's gain may differ from its neighbours', as where a
/// burst grows faster than what stays.
std::size_t repeats_from(std::span<const Point> points, std::size_t period, int degree) {
  const std::size_t last = points.size() - 1;
  const std::size_t reach = period * static_cast<std::size_t>(degree);
  const std::int64_t steps = points[last].step - points[last - period].step;
  std::size_t index = last;
  for (; index >= reach; --index) {
    const std::size_t alike = last - (last - index) % period;
    if (points[index].step - points[index - period].step != steps ||
        difference(points, index, period, degree) != difference(points, alike, period, degree))
      break;
  }
  return index + 1 - reach;
}

/// The highest value up to that step.
Point highest_until(std::span<const Point> points, std::int64_t step) {
  Point highest = points.front();
  for (const Point& point : points)
    if (point.step <= step && point.value >= highest.value) highest = point;
  return highest;
}

} // namespace

std::optional<Extrapolation> Extrapolation::of_steps(std::vector<Point> points, std::int64_t last_step) {
  if (points.size() < 2) return std::nullopt;
  Extrapolation series(std::move(points));
  return series.find_pattern(last_step) || series.fit_law() ? std::optional(std::move(series)) : std::nullopt;
}

std::optional<Extrapolation> Extrapolation::of_lengths(std::vector<Point> points) {
  if (points.size() < 2 || points.back().value <= points[points.size() - 2].value) return std::nullopt;
  Extrapolation series(std::move(points));
  if (!series.fit_law()) return std::nullopt;
  const auto on_line = [&](const Point& point) { return std::abs(series.by_law(point.step) - point.value) < 0.01L; };
  series.is_collinear_ = series.points_.size() > 2 && series.exponent_ == 1 &&
                         std::ranges::all_of(std::span(series.points_).last(3), on_line);
  return series;
}

bool Extrapolation::find_pattern(std::int64_t last_step) {
  const std::size_t count = points_.size();
  std::size_t earliest = count;
  for (const int degree : {1, 2})
    for (std::size_t period = 1; (degree + 1) * period < count && 10 * earliest > count; ++period) {
      const std::size_t from = repeats_from(points_, period, degree);
      const std::int64_t steps = points_.back().step - points_[count - 1 - period].step;
      std::vector<std::int64_t> gains;
      gains.reserve(period);
      for (std::size_t index = count - period; index < count; ++index)
        gains.push_back(difference(points_, index, period, degree));
      const bool rises = std::ranges::max(gains) > 0;
      // Points that each have a gain of their own fit any two periods, so a third must bear them out.
      const bool has_one_gain = degree == 1 && std::ranges::min(gains) == std::ranges::max(gains);
      const bool is_seen_twice = has_one_gain ? count - from > 2 * period : count - from >= (degree + 2) * period;
      if (!rises || !is_seen_twice || from >= earliest || last_step - points_.back().step >= steps) continue;
      std::tie(earliest, period_, degree_) = std::tuple(from, period, degree);
    }
  // A pattern that covers less than half of the steps may be just the quiet stretch between two rare growths.
  if (period_ > 0 && 2 * (last_step - points_[earliest].step) < last_step - points_.front().step) period_ = 0;
  if (period_ > 0) exact_from_ = points_[earliest].step;
  return period_ > 0;
}

/// Compares the gain over the last half of the steps with that over the quarter before. An uneven pace moves the
/// exponent a little, which would move a far forecast a lot, so one near a whole number is taken for that number.
bool Extrapolation::fit_law() {
  const Point last = highest_until(points_, INT64_MAX);
  const Point half = highest_until(points_, last.step / 2);
  const Point quarter = highest_until(points_, last.step / 4);
  std::erase_if(points_, [&](const Point& point) { return point.step > last.step; });
  base_ = quarter;
  if (last.step <= quarter.step || last.value <= quarter.value) return false;
  if (half.step == quarter.step || half.value == quarter.value || half.step == last.step) return true;
  const auto pace = [](const Point& from, const Point& to) {
    return static_cast<double>(to.value - from.value) / static_cast<double>(to.step - from.step);
  };
  const double speed_up = std::log(pace(half, last) / pace(quarter, half));
  const double exponent = 1 + speed_up / std::log(static_cast<double>(last.step + half.step) /
                                                  static_cast<double>(half.step + quarter.step));
  if (!std::isfinite(exponent) || std::abs(exponent - 1) < 0.35) return true;
  base_ = half;
  exponent_ = std::abs(exponent - 2) < 0.25 ? 2 : std::max(exponent, 0.1);
  if (exponent > 3.25 && half.value > 0)
    growth_factor_ = std::pow(static_cast<double>(last.value) / static_cast<double>(half.value),
                              1 / static_cast<double>(last.step - half.step));
  return true;
}

long double Extrapolation::repeated(std::size_t index, std::int64_t periods) const {
  const auto times = static_cast<long double>(periods);
  const auto curvature = static_cast<long double>(degree_ == 2 ? difference(points_, index, period_, 2) : 0);
  return points_[index].value + times * difference(points_, index, period_, 1) + times * (times + 1) / 2 * curvature;
}

long double Extrapolation::by_law(std::int64_t step) const {
  const Point& last = points_.back();
  if (growth_factor_ > 0) return last.value * std::pow(static_cast<long double>(growth_factor_), step - last.step);
  const auto power = [&](std::int64_t of) { return std::pow(static_cast<long double>(of), exponent_); };
  return last.value +
         (last.value - base_.value) * (power(step) - power(last.step)) / (power(last.step) - power(base_.step));
}

std::optional<Crossing> Extrapolation::crossing(std::int64_t limit) const {
  const std::size_t count = points_.size();
  if (period_ == 0) {
    const auto step =
        first_from(points_.back().step + 1, [&](std::int64_t each) { return whole(by_law(each)) > limit; });
    return step ? std::optional(Crossing{*step, count - 1}) : std::nullopt;
  }
  const std::int64_t steps = points_.back().step - points_[count - 1 - period_].step;
  std::optional<Crossing> first;
  for (std::size_t index = count - period_; index < count; ++index)
    if (const auto periods = first_from(1, [&](std::int64_t each) { return repeated(index, each) > limit; }))
      if (const std::int64_t step = points_[index].step + *periods * steps; !first || step < first->step)
        first = {step, index};
  return first;
}

std::int64_t Extrapolation::at(std::int64_t step) const {
  if (period_ == 0) return whole(by_law(step));
  const std::size_t count = points_.size();
  const std::int64_t steps = points_.back().step - points_[count - 1 - period_].step;
  long double highest = 0;
  for (std::size_t index = count - period_; index < count; ++index)
    highest = std::max(highest, repeated(index, std::max<std::int64_t>(step - points_[index].step, 0) / steps));
  return whole(highest);
}

} // namespace headroom::forecast
