// One series over the rank count: the truth is the formula that made it.
#include "sim/forecast/ranks/rank_fit.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <functional>

namespace headroom::forecast {
namespace {

using Law = Growth::Law;
using Use = std::function<std::int64_t(std::int64_t ranks)>;

RankFit fit(const Use& use, Variation variation = Variation::None) {
  Series series;
  for (const int ranks : {4, 8, 9, 12, 16, 27, 32, 36, 64}) series.push_back({ranks, use(ranks)});
  return {series, variation};
}

std::int64_t depth(std::int64_t ranks) { return std::bit_width(static_cast<std::uint64_t>(ranks - 1)); }

TEST(RankFit, TheRangeHoldsWhatSpecialCasesAtSmallCountsDisguise) {
  const auto cube_root = [](std::int64_t n) { return static_cast<std::int64_t>(std::ceil(std::cbrt(n) - 1e-9)); };
  for (const Use& use : {Use([&](auto n) { return std::min(5 * cube_root(n), n - 1); }),
                         Use([](auto n) { return std::min((n + 2) / 4 + 5, n - 1); })})
    EXPECT_GE(fit(use).at(4096).high, 0.99 * static_cast<double>(use(4096)));
}

TEST(RankFit, AFewSmallValuesProveNoLawOfAGrid) {
  const RankFit neighbours(Series{{9, 3}, {16, 2}, {25, 5}, {36, 3}, {64, 2}, {81, 3}}, Variation::None);
  EXPECT_LE(neighbours.at(16411).low, 5);
}

TEST(RankFit, WholeFormulasAreExact) {
  const std::vector<std::pair<Law, Use>> laws{
      {Law::Constant, [](auto) { return 7; }},
      {Law::Logarithmic, [](auto n) { return 5 + 3 * depth(n); }},
      {Law::Linear, [](auto n) { return 1'000'000 + 2 * (n - 1); }},
      {Law::NLogN, [](auto n) { return n * depth(n); }},
      {Law::Quadratic, [](auto n) { return 9 + n * (n - 1) / 2; }},
      {Law::Levelling, [](auto n) { return std::min<std::int64_t>(n - 1, 26); }}};
  for (const auto& [law, use] : laws) {
    const Range range = fit(use).at(1000);
    EXPECT_EQ(fit(use).law(), law);
    EXPECT_EQ(whole(range.low), use(1000));
    EXPECT_EQ(whole(range.high), use(1000));
  }
}

TEST(RankFit, RoundedFormulasGiveARangeWithTheTruthInIt) {
  const std::vector<Use> uses{[](auto n) { return static_cast<std::int64_t>(37 * std::sqrt(n)); },
                              [](auto n) { return static_cast<std::int64_t>(11 * std::cbrt(n)) + 40; },
                              [](auto n) { return 640'000 / n; }, [](auto n) { return 5 * n / 7; }};
  for (const Use& use : uses) {
    const Range range = fit(use).at(3000);
    EXPECT_LE(whole(range.low), use(3000) + 1);
    EXPECT_GE(whole(range.high), use(3000) - 1);
  }
}

TEST(RankFit, OtherGrowthIsAPoorFitThatCannotFail) {
  const RankFit cubic = fit([](auto n) { return n * n * n; });
  EXPECT_EQ(cubic.quality(), RankFit::Quality::Poor);
  EXPECT_EQ(cubic.at(1000).low, 0);
}

TEST(RankFit, ValuesThatOnlyGoUpAndDownStayInTheirBounds) {
  const Range range = fit([](auto n) { return n % 5 * 100; }).at(1000);
  EXPECT_EQ(range.low, 0);
  EXPECT_EQ(range.high, 400);
}

} // namespace
} // namespace headroom::forecast
