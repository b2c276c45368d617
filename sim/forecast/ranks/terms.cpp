#include "terms.hpp"

#include "sim/core/support/grid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <unordered_map>

namespace headroom::forecast {
namespace {

constexpr double kHair = 1e-9; // A root of a perfect power must not be rounded the wrong way.

double down(double value) { return std::floor(value + kHair); }
double up(double value) { return std::ceil(value - kHair); }
double square(double value) { return value * value; }

template <std::size_t Dimensions> const std::vector<int>& grid_of(int ranks) {
  static std::unordered_map<int, std::vector<int>> known;
  std::vector<int>& grid = known[ranks];
  if (grid.empty()) grid = even_grid(ranks, Dimensions);
  return grid;
}

template <std::size_t Dimensions, std::size_t Side> double side(int ranks) { return grid_of<Dimensions>(ranks)[Side]; }
template <std::size_t Dimensions, std::size_t Side> double per_side(int ranks) {
  return 1 / side<Dimensions, Side>(ranks);
}
template <std::size_t Side> double plane(int ranks) { return ranks / side<3, Side>(ranks); }
template <std::size_t Side> double per_plane(int ranks) { return 1 / plane<Side>(ranks); }

/// With each side cut to `Most`.
template <std::size_t Dimensions, int Most> double sum_of_sides(int ranks) {
  const std::vector<int>& grid = grid_of<Dimensions>(ranks);
  return std::transform_reduce(grid.begin(), grid.end(), 0.0, std::plus{},
                               [](int each) { return std::min(each, Most); });
}

/// A rank, and those that touch it at a face, an edge or a corner. `Most` is 3 inside the grid, and 2 in a corner.
template <std::size_t Dimensions, int Most> double neighborhood(int ranks) {
  const std::vector<int>& grid = grid_of<Dimensions>(ranks);
  return std::transform_reduce(grid.begin(), grid.end(), 1.0, std::multiplies{},
                               [](int each) { return std::min(each, Most); });
}

} // namespace

std::span<const Term> terms() {
  using enum Growth::Law;
  using enum Term::Family;
  static constexpr auto kTerms = std::to_array<Term>({
      {Linear, Smooth, [](int n) { return 1.0 * n; }},
      {Logarithmic, Rounded, [](int n) { return up(std::log2(n)); }},
      {Logarithmic, Rounded, [](int n) { return down(std::log2(n)); }},
      {Logarithmic, Smooth, [](int n) { return std::log2(n); }},
      {SquareRoot, Smooth, [](int n) { return std::sqrt(n); }},
      {SquareRoot, Rounded, [](int n) { return down(std::sqrt(n)); }},
      {SquareRoot, Rounded, [](int n) { return up(std::sqrt(n)); }},
      {SquareRoot, Rounded, [](int n) { return std::round(std::sqrt(n)); }},
      {CubeRoot, Smooth, [](int n) { return std::cbrt(n); }},
      {CubeRoot, Rounded, [](int n) { return down(std::cbrt(n)); }},
      {CubeRoot, Rounded, [](int n) { return up(std::cbrt(n)); }},
      {CubeRoot, Rounded, [](int n) { return std::round(std::cbrt(n)); }},
      {TwoThirdsPower, Smooth, [](int n) { return square(std::cbrt(n)); }},
      {TwoThirdsPower, Rounded, [](int n) { return square(down(std::cbrt(n))); }},
      {TwoThirdsPower, Rounded, [](int n) { return square(up(std::cbrt(n))); }},
      {TwoThirdsPower, Rounded, [](int n) { return square(std::round(std::cbrt(n))); }},
      {NLogN, Rounded, [](int n) { return n * up(std::log2(n)); }},
      {NLogN, Rounded, [](int n) { return n * down(std::log2(n)); }},
      {NLogN, Smooth, [](int n) { return n * std::log2(n); }},
      {Quadratic, Smooth, [](int n) { return square(n); }},
      {Falling, Smooth, [](int n) { return 1.0 / n; }},
      {Falling, Smooth, [](int n) { return 1 / std::sqrt(n); }},
      {Falling, Smooth, [](int n) { return 1 / std::cbrt(n); }},
      {Falling, Smooth, [](int n) { return 1 / square(std::cbrt(n)); }},
      {Falling, Smooth, [](int n) { return 1 / square(n); }},
      {Other, Smooth, [](int n) { return n * square(n); }},
      {SquareRoot, Grid2, side<2, 0>},
      {SquareRoot, Grid2, side<2, 1>},
      {SquareRoot, Grid2, sum_of_sides<2, INT32_MAX>},
      {Falling, Grid2, per_side<2, 0>},
      {Falling, Grid2, per_side<2, 1>},
      {Levelling, Grid2, sum_of_sides<2, 3>},
      {Levelling, Grid2, neighborhood<2, 3>},
      {Levelling, Grid2, neighborhood<2, 2>},
      {CubeRoot, Grid3, side<3, 0>},
      {CubeRoot, Grid3, side<3, 1>},
      {CubeRoot, Grid3, side<3, 2>},
      {CubeRoot, Grid3, sum_of_sides<3, INT32_MAX>},
      {TwoThirdsPower, Grid3, plane<0>},
      {TwoThirdsPower, Grid3, plane<1>},
      {TwoThirdsPower, Grid3, plane<2>},
      {Falling, Grid3, per_plane<0>},
      {Falling, Grid3, per_plane<1>},
      {Falling, Grid3, per_plane<2>},
      {Levelling, Grid3, sum_of_sides<3, 3>},
      {Levelling, Grid3, sum_of_sides<3, 2>},
      {Levelling, Grid3, neighborhood<3, 3>},
      {Levelling, Grid3, neighborhood<3, 2>},
      {Linear, PowerOfTwo, [](int n) { return 1.0 * std::bit_ceil(static_cast<unsigned>(n)); }},
      {Linear, PowerOfTwo, [](int n) { return 1.0 * std::bit_floor(static_cast<unsigned>(n)); }},
  });
  return kTerms;
}

} // namespace headroom::forecast
