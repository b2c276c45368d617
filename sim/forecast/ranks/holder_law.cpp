#include "holder_law.hpp"

#include <array>
#include <cmath>

namespace headroom::forecast {
namespace {

/// The parabola `once + each k + pairs k²` through the figures on nodes of three sizes.
struct OverNodeSize {
  OverNodeSize(const std::array<double, 3>& k, const std::array<double, 3>& value, bool is_exact)
      : last_slope((value[2] - value[1]) / (k[2] - k[1])) {
    const double first_slope = (value[1] - value[0]) / (k[1] - k[0]);
    // The errors of three rough fits would pass for a bend, and be multiplied many times over.
    const bool is_straight =
        std::abs(last_slope - first_slope) <= (is_exact ? 1e-9 : 0.05) * (std::abs(last_slope) + value[2] / k[2]);
    pairs = is_straight ? 0 : (last_slope - first_slope) / (k[2] - k[0]);
    each = last_slope - pairs * (k[1] + k[2]);
    once = value[2] - each * k[2] - pairs * k[2] * k[2];
  }

  double last_slope;
  double once = 0;
  double each = 0;
  double pairs = 0;
};

} // namespace

RankFit::Quality HolderLaw::quality() const {
  RankFit::Quality worst = RankFit::Quality::Exact;
  for (const OnNodes& on_nodes : fits_) worst = std::max(worst, on_nodes.fit->quality());
  return worst;
}

double HolderLaw::sharers(int ranks) const {
  const int supplies = sharing_.scope != Scope::Rank ? sharing_.supplies_per_node : 1;
  const int sharing_one = (std::min(ranks, sharing_.per_node) + supplies - 1) / supplies;
  return sharing_one;
}

/// The differences between three rough forecasts are mostly their errors. So the widest runs themselves tell what a
/// larger node does.
Range HolderLaw::roughly_at(int ranks) const {
  constexpr double kNoise = 1.1;
  const bool is_shared = sharing_.scope != Scope::Rank;
  const double larger = std::max(sharers(ranks) / fits_.back().per_node, 1.0);
  const double doubled = main_fit().last_value();
  const double halved = fits_[1].fit->last_value();
  const double unchanged = is_shared ? 2 * halved : halved; // If each rank adds the same, or has the same.
  const Range last = main_fit().at(ranks);
  Range range = last.times(is_shared ? larger : 1);
  if (doubled * kNoise < unchanged) {
    const double slope = doubled > 0 ? 2 * (doubled - halved) / doubled : 0;
    range.best = last.best * std::max(1 + (is_shared ? slope * (larger - 1) : 0), 1.0);
    range.low = is_shared && doubled >= halved ? last.low : 0;
    range.high = std::max(range.high, fits_[1].fit->at(ranks).high);
  } else if (doubled > unchanged * kNoise) {
    range.high *= variation_ == Variation::None ? larger : 1; // Each pair of a node's ranks may add something.
  }
  return range;
}

/// The ranks of a NIC need not have their receives posted at the same moment, unless more ranks bring more receives.
Range HolderLaw::at(int ranks) const {
  Range range = if_simultaneous(ranks);
  if (sharing_.scope == Scope::Nic &&
      (quality() > RankFit::Quality::Rounded || whole(main_fit().at(ranks).low) <= whole(main_fit().last_value())))
    range.low = 0;
  if (sharing_.scope != Scope::Rank && sharing_.is_first_supply)
    range.low = std::min(range.low, fits_.back().fit->at(ranks).low);
  return range;
}

Range HolderLaw::if_simultaneous(int ranks) const {
  const Range last = main_fit().at(ranks);
  const bool is_shared = sharing_.scope != Scope::Rank;
  if (fits_.size() == 1)
    return last.times(is_shared && fits_[0].per_node != sharing_.per_node ? sharers(ranks) / fits_[0].per_node : 1);
  const bool is_exact = quality() == RankFit::Quality::Exact;
  const bool is_near = quality() == RankFit::Quality::Rounded && variation_ == Variation::None &&
                       main_fit().law() != Growth::Law::Falling;
  if (last.best == 0 || !(is_exact || is_near)) return roughly_at(ranks);

  std::array<double, 3> k{};
  std::array<double, 3> best{};
  for (std::size_t i = 0; i < 3; ++i) {
    k[i] = fits_[i].per_node;
    best[i] = fits_[i].fit->at(ranks).best;
  }
  const OverNodeSize curve(k, best, is_exact);
  const double straight = std::max(best[2] + curve.last_slope * (sharers(ranks) - k[2]), 0.0);
  const double bent = curve.once + sharers(ranks) * (curve.each + curve.pairs * std::min(ranks, sharing_.per_node));
  Range range{std::max(std::min(straight, bent), 0.0), bent > 0 ? bent : straight, std::max(straight, bent)};
  // A rank's use that falls as its node grows, like its sockets, is at most that on a small one.
  if (!is_shared && curve.last_slope < 0)
    range = {range.low, range.best > 0 ? std::min(range.best, best[2]) : best[2], best[2]};
  return {range.low * last.low / last.best, range.best, range.high * last.high / last.best};
}

} // namespace headroom::forecast
