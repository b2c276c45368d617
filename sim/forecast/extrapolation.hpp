// Carries a series of uses, by step, forward.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace headroom::forecast {

struct Point {
  std::int64_t step = 0;
  std::int64_t value = 0;
};

/// The first step in which a series is above a limit.
struct Crossing {
  std::int64_t step = 0;
  std::size_t repeats_point = 0; ///< The point of the series that this step repeats, or else its last.
};

class Extrapolation {
 public:
  /// From the highest use in each step in which use rose, up to `last_step`. Empty if it does not grow.
  static std::optional<Extrapolation> of_steps(std::vector<Point> points, std::int64_t last_step);
  /// From the peaks of whole runs, by their lengths. Empty if the last is no higher than the one before.
  static std::optional<Extrapolation> of_lengths(std::vector<Point> points);

  /// Empty if that would be beyond any run.
  [[nodiscard]] std::optional<Crossing> crossing(std::int64_t limit) const;
  /// The highest value up to a step beyond the series.
  [[nodiscard]] std::int64_t at(std::int64_t step) const;

  /// The series repeats a fixed pattern, on a line or a parabola.
  [[nodiscard]] bool is_exact() const { return period_ > 0 || is_collinear_; }
  /// The step from which that pattern holds.
  [[nodiscard]] std::int64_t exact_from() const { return exact_from_; }
  /// It grows faster than a line, by no law that is known: the forecast may come too late.
  [[nodiscard]] bool accelerates() const { return !is_exact() && exponent_ > 1; }
  [[nodiscard]] bool slows() const { return !is_exact() && exponent_ < 1; }

 private:
  explicit Extrapolation(std::vector<Point> points) : points_(std::move(points)) {}

  bool find_pattern(std::int64_t last_step);
  bool fit_law();
  /// What the point at `index`, of the last period, comes to after so many more periods.
  [[nodiscard]] long double repeated(std::size_t index, std::int64_t periods) const;
  [[nodiscard]] long double by_law(std::int64_t step) const;

  std::vector<Point> points_;
  std::size_t period_ = 0; ///< In points.
  int degree_ = 1;
  std::int64_t exact_from_ = 0;
  bool is_collinear_ = false;
  Point base_{}; ///< A law goes through this and the last point.
  double exponent_ = 1;
  double growth_factor_ = 0; ///< If not 0: the law is geometric, by this factor a step.
};

} // namespace headroom::forecast
