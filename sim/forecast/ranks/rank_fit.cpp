#include "rank_fit.hpp"

#include "formulas.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace headroom::forecast {
namespace {

// A formula counts only if it also meets points that it was not solved for: three beyond its parameters, or whatever
// the whole series has.
constexpr std::size_t kPointsForOneTerm = 5;
constexpr std::size_t kPointsForTwoTerms = 6;
constexpr std::size_t kPointsOfALevel = 3;
constexpr std::size_t kValuesOfARoundedTail = 4;
constexpr std::size_t kValuesMetByChance = 3;

constexpr double kPoorShare = 0.08;  ///< The nearest formula may miss by so much of the highest value,
constexpr double kHarmlessError = 2; ///< or by so many requests, ids or the like.

std::pair<double, double> bounds_of(Measurements points) {
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &Measurement::value);
  return {static_cast<double>(lowest.value), static_cast<double>(highest.value)};
}

/// The values are multiples of this, apart from a constant: the size of an element, or the cost of a request.
double step_of(Measurements points) {
  std::int64_t step = 0;
  for (const Measurement& point : points) step = std::gcd(step, point.value - points.front().value);
  return static_cast<double>(step);
}

std::size_t distinct_values(Measurements points) {
  std::set<std::int64_t> values;
  for (const Measurement& point : points) values.insert(point.value);
  return values.size();
}

/// If not, the values only go up and down, as with the shape of a grid.
bool rises(Measurements points) {
  const std::size_t half = points.size() / 2;
  return half == 0 || bounds_of(points.subspan(half)).second > bounds_of(points.first(half)).second;
}

bool is_exact(const std::optional<FittedFormula>& fit, Measurements points) {
  return fit && fit->largest_error <= 1e-6 + 1e-11 * bounds_of(points).second;
}

/// A few points meet some grid's figures by chance, so those come second unless there are enough.
std::vector<Formula> exact_with_one_term(Measurements points) {
  std::vector<Formula> formulas;
  for (const Term& term : terms()) {
    if (!term.is_plain() && !formulas.empty() && formulas.front().term->is_plain() && points.size() < kPointsForOneTerm)
      break;
    if (const auto fit = least_squares(points, term); is_exact(fit, points)) formulas.push_back(fit->formula);
  }
  return formulas;
}

/// As in n(n - 1), or the rows plus the columns of a grid.
std::vector<Formula> exact_with_two_terms(Measurements points) {
  std::vector<Formula> formulas;
  for (std::size_t first = 0; points.size() >= kPointsForTwoTerms && first < terms().size(); ++first)
    for (const Term& second : terms().subspan(first + 1)) {
      const Term& term = terms()[first];
      if (!term.is_plain() ? term.family != second.family : first != 0 && !second.is_plain()) continue;
      if (const auto fit = least_squares(points, term, &second); is_exact(fit, points))
        formulas.push_back(fit->formula);
    }
  return formulas;
}

/// Every term that can stay within the tolerance, the nearest first. Values that merely go up and down by that much
/// are no sign of steep growth.
std::vector<Formula> within(Measurements points, double tolerance) {
  const auto [lowest, highest] = bounds_of(points);
  const bool is_noise = highest - lowest <= 2 * tolerance && !std::ranges::is_sorted(points, {}, &Measurement::value);
  std::vector<Formula> formulas;
  std::optional<FittedFormula> nearest;
  for (const Term& term : terms()) {
    const auto fit = is_noise && term.is_superlinear() ? std::nullopt : least_squares(points, term);
    // No formula comes much nearer than that of least squares.
    if (!fit || fit->largest_error > 2 * tolerance || (term.law == Growth::Law::Other && !formulas.empty())) continue;
    const std::vector<Formula> corners = extremes_within(points, term, tolerance);
    if (corners.empty()) continue;
    formulas.insert(formulas.end(), corners.begin(), corners.end());
    if (!nearest ||
        (fit->largest_error < nearest->largest_error && (term.is_plain() || !nearest->formula.term->is_plain())))
      nearest = fit;
  }
  if (nearest) formulas.insert(formulas.begin(), is_noise ? Formula{highest} : nearest->formula);
  return formulas;
}

/// The widest counts can all lie on one stair of a rounded root, or have grids with the same long side. Use that
/// stands still on them may follow any such term.
std::vector<Formula> also_standing_still(const Series& series) {
  const Measurement& last = series.back();
  const auto before =
      std::find_if(series.rbegin(), series.rend(), [&](const Measurement& p) { return p.value != last.value; });
  std::vector<Formula> formulas;
  for (const Term& term : terms()) {
    const double level = term.of(last.ranks);
    if (before == series.rend() || before->value > last.value || term.of(before->ranks) >= level ||
        !std::all_of(series.rbegin(), before, [&](const Measurement& p) { return term.of(p.ranks) == level; }))
      continue;
    const double factor = static_cast<double>(last.value - before->value) / (level - term.of(before->ranks));
    formulas.push_back({static_cast<double>(last.value) - factor * level, &term, factor});
  }
  return formulas;
}

} // namespace

RankFit::RankFit(const Series& series, Variation variation) : variation_(variation) {
  if (series.empty()) return;
  most_ = {series.back().ranks, std::ranges::max(series, {}, &Measurement::value).value};
  bool has_fitted = false;
  for (std::size_t skipped = 0; !has_fitted && (skipped == 0 || skipped + kPointsOfALevel <= series.size()); ++skipped)
    has_fitted = fit_tail(std::span(series).subspan(skipped), skipped == 0);
  if (!has_fitted) fit_nearest(series);
  const Term* term = formulas_.front().term;
  if (term != nullptr && term->law == Growth::Law::Other && variation == Variation::None) quality_ = Quality::Poor;
  last_ = series.back();
  if (term != nullptr && distinct_values(series) == 2) allow_for_one_step(series);
  if (levels_off_) std::ranges::copy(also_standing_still(series), std::back_inserter(formulas_));
  // A few small values that go up and down, like the neighbours in a mesh, meet some grid's figures by chance.
  if (follows_grid() && distinct_values(series) <= kValuesMetByChance)
    formulas_.push_back({static_cast<double>(most_.value)});
  if (quality_ != Quality::Exact) decline_ = decline_of(series);
  // The smallest counts are often special cases, which bend a straight line into a root.
  if (const Measurement& middle = series[series.size() / 2];
      quality_ == Quality::Approximate && middle.value < last_.value) {
    const double slope = static_cast<double>(last_.value - middle.value) / (last_.ranks - middle.ranks);
    formulas_.push_back({last_value() - slope * last_.ranks, terms().data(), slope});
  }
  if (quality_ == Quality::Rounded) {
    const auto widest = std::span(series).subspan(series.size() / 2);
    if (distinct_values(widest) > 2)
      std::ranges::copy(extremes_within(widest, terms().front(), step_of(series) / 2), std::back_inserter(formulas_));
  }
  if (quality_ == Quality::Poor && !rises(series)) {
    formulas_ = {{last_value()}, {0}, {static_cast<double>(most_.value)}};
    levels_off_ = true;
    quality_ = Quality::Approximate;
  }
}

/// Two values fit any law, and may as well be a single step that has no sequel.
void RankFit::allow_for_one_step(const Series& series) {
  if (quality_ == Quality::Exact && series.size() >= kPointsForTwoTerms) return;
  const bool is_likeliest = series.size() > 2 || variation_ == Variation::ByTiming;
  formulas_.insert(is_likeliest ? formulas_.begin() : formulas_.end(), Formula{last_value()});
  quality_ = std::max(quality_, Quality::Approximate);
}

// The largest values, which are those of the fewest ranks, decide a fit by least squares. A share of a problem is
// better carried on from the widest run, by the ratios between the runs.
std::optional<RankFit::Decline> RankFit::decline_of(const Series& series) {
  if (series.size() < kPointsOfALevel || series.back().value <= 0 ||
      !std::ranges::is_sorted(series, std::greater{}, &Measurement::value))
    return std::nullopt;
  const auto exponent = [&](const Measurement& from) {
    return std::log(static_cast<double>(series.back().value) / static_cast<double>(from.value)) /
           std::log(1.0 * series.back().ranks / from.ranks);
  };
  const double overall = exponent(series[(series.size() - 1) / 2]);
  Decline decline{overall, overall, overall};
  for (const Measurement& point : std::span(series).first(series.size() - 1))
    decline = {std::min(decline.steepest, exponent(point)), overall, std::max(decline.flattest, exponent(point))};
  return decline;
}

bool RankFit::fit_tail(std::span<const Measurement> tail, bool is_whole) {
  if (const auto [lowest, highest] = bounds_of(tail); lowest == highest) {
    formulas_ = {{highest}};
    levels_off_ = !is_whole;
    if (tail.size() == 1) quality_ = Quality::Approximate;
    return true;
  }
  if (!is_whole && tail.size() < kPointsForOneTerm) return false;
  formulas_ = exact_with_one_term(tail);
  if (formulas_.empty()) formulas_ = exact_with_two_terms(tail);
  if (!formulas_.empty()) return true;
  // The step between a few values is no sign of rounding, and would let any law pass.
  if (!is_whole && distinct_values(tail) < kValuesOfARoundedTail) return false;
  formulas_ = within(tail, step_of(tail) / 2);
  if (!formulas_.empty()) quality_ = Quality::Rounded;
  return !formulas_.empty();
}

void RankFit::fit_nearest(const Series& series) {
  const auto [lowest, highest] = bounds_of(series);
  double error = (highest - lowest) / 2;
  for (const Term& term : terms())
    if (const auto fit = least_squares(series, term)) error = std::min(error, fit->largest_error);
  // A law that misses by half as much again is not ruled out.
  formulas_ = within(series, 1.5 * error);
  if (formulas_.empty()) formulas_ = {{highest}};
  const bool is_poor = variation_ == Variation::None && error > std::max(kHarmlessError, kPoorShare * highest);
  quality_ = is_poor ? Quality::Poor : Quality::Approximate;
}

Range RankFit::at(int ranks) const {
  if (formulas_.empty()) return {};
  const double best = std::max(formulas_.front().at(ranks), 0.0);
  Range range{best, best, best};
  for (const Formula& formula : formulas_) {
    const double value = std::max(formula.at(ranks), 0.0);
    range = {std::min(range.low, value), best, std::max(range.high, value)};
  }
  const double widening = std::max(1.0 * ranks / most_.ranks, 1.0);
  if (decline_ && ranks > most_.ranks) {
    const auto by = [&](double exponent) { return last_value() * std::pow(widening, exponent); };
    range = {std::min(range.low, by(decline_->steepest)), by(decline_->overall),
             std::clamp(range.high, by(decline_->flattest), last_value())};
  }
  // What timing decides may be nothing next time, or come from every rank.
  const auto most = static_cast<double>(most_.value);
  if (quality_ == Quality::Poor) return {0, best, std::max(range.high, most * widening * widening)};
  if (variation_ == Variation::None) return range;
  if (quality_ != Quality::Exact) return {0, range.best, std::max(range.high, most * widening)};
  return {whole(best) > most_.value ? range.low : 0, best, range.high};
}

Growth::Law RankFit::law() const {
  if (decline_) return Growth::Law::Falling;
  if (formulas_.empty() || formulas_.front().term == nullptr)
    return levels_off_ ? Growth::Law::Levelling : Growth::Law::Constant;
  const Formula& formula = formulas_.front();
  constexpr int kFar = 1 << 20;
  const bool second_leads =
      formula.second_term != nullptr && std::abs(formula.second_factor * formula.second_term->of(kFar)) >
                                            std::abs(formula.factor * formula.term->of(kFar));
  const Growth::Law law = (second_leads ? formula.second_term : formula.term)->law;
  const bool is_negative = (second_leads ? formula.second_factor : formula.factor) < 0;
  return !is_negative ? law : law == Growth::Law::Falling ? Growth::Law::Levelling : Growth::Law::Falling;
}

bool RankFit::follows_grid() const {
  if (formulas_.empty()) return false;
  const auto is_of_grid = [](const Term* term) { return term != nullptr && term->follows_grid(); };
  return is_of_grid(formulas_.front().term) || is_of_grid(formulas_.front().second_term);
}

} // namespace headroom::forecast
