// One series over the rank count, and every law that fits it.
#pragma once

#include "range.hpp"
#include "terms.hpp"

#include <map>
#include <optional>
#include <vector>

namespace headroom::forecast {

struct Measurement {
  int ranks = 0;
  std::int64_t value = 0;

  auto operator<=>(const Measurement&) const = default;
};
using Series = std::vector<Measurement>; ///< By ascending ranks.

/// Whether a program fixes a series, or it depends on how its ranks happened to run.
enum class Variation : std::uint8_t { None, ByTiming };

/// A constant plus one or two terms.
struct Formula {
  double constant = 0;
  const Term* term = nullptr;
  double factor = 0;
  const Term* second_term = nullptr;
  double second_factor = 0;

  [[nodiscard]] double at(int ranks) const {
    return constant + (term != nullptr ? factor * term->of(ranks) : 0) +
           (second_term != nullptr ? second_factor * second_term->of(ranks) : 0);
  }
};

/// Programs compute their sizes, so most series follow a formula exactly or but for rounding. Such formulas are sought
/// first, also without the smallest counts, which are often special cases. Only then are the nearest ones taken.
class RankFit {
 public:
  enum class Quality : std::uint8_t { Exact, Rounded, Approximate, Poor };

  RankFit(const Series& series, Variation variation);

  [[nodiscard]] Range at(int ranks) const;
  [[nodiscard]] Quality quality() const { return quality_; }
  [[nodiscard]] Growth::Law law() const;
  /// If so, a count may need more than a larger one.
  [[nodiscard]] bool follows_grid() const;
  /// The value in the widest run.
  [[nodiscard]] double last_value() const { return static_cast<double>(last_.value); }

 private:
  /// Of a series that never rises: the exponents of the rank count that it has followed.
  struct Decline {
    double steepest = 0;
    double overall = 0;
    double flattest = 0;
  };

  static std::optional<Decline> decline_of(const Series& series);
  void allow_for_one_step(const Series& series);
  bool fit_tail(std::span<const Measurement> tail, bool is_whole);
  void fit_nearest(const Series& series);

  std::vector<Formula> formulas_; ///< The likeliest first. None for an empty series.
  Quality quality_ = Quality::Exact;
  Variation variation_;
  bool levels_off_ = false;
  std::optional<Decline> decline_; ///< Only without an exact formula.
  Measurement last_{};
  Measurement most_{}; ///< The largest count, and the highest value of all.
};

/// Many profiles and holders have the same series.
class FitCache {
 public:
  const RankFit& of(const Series& series, Variation variation) {
    return fits_.try_emplace({series, variation}, series, variation).first->second;
  }

 private:
  std::map<std::pair<Series, Variation>, RankFit> fits_;
};

} // namespace headroom::forecast
