// The bounded record of an amount, and the extrapolation of a series.
#include "sim/core/ledger/trend.hpp"
#include "sim/forecast/extrapolation.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace headroom::forecast {
namespace {

RC_GTEST_PROP(Extrapolation, ALeakUnderASweepFailsWhereCountingSaysItDoes, ()) {
  const int every = *rc::gen::inRange(1, 8);
  const int each = *rc::gen::inRange(1, 5);
  const int sweep = *rc::gen::inRange(1, 12);
  const int limit = *rc::gen::inRange(2000, 9000);
  const auto use_in = [&](std::int64_t step) { return each * (step / every) + step % sweep; };
  std::vector<Point> points;
  for (int step = 1; step < 320; ++step) points.push_back({step, use_in(step)});
  std::int64_t failing = 1;
  while (use_in(failing) <= limit) ++failing;

  const Extrapolation series = Extrapolation::of_steps(points, 319).value();
  RC_ASSERT(series.is_exact());
  RC_ASSERT(series.crossing(limit).value().step == failing);
}

TEST(Extrapolation, LengthsGiveALineAParabolaOrNothing) {
  EXPECT_EQ(Extrapolation::of_lengths({{20, 65}, {40, 125}, {80, 245}}).value().crossing(305).value().step, 101);
  EXPECT_EQ(Extrapolation::of_lengths({{20, 400}, {40, 1600}, {80, 6400}}).value().at(1000), 1'000'000);
  EXPECT_FALSE(Extrapolation::of_lengths({{20, 20}, {40, 32}, {80, 32}}));
}

RC_GTEST_PROP(Trend, KeepsItsEndsAndItsLongestPauseInBoundedSpace, ()) {
  const auto pauses =
      *rc::gen::container<std::vector<int>>(*rc::gen::inRange<std::size_t>(1, 700), rc::gen::inRange(1, 50));
  Trend trend;
  std::int64_t calls = 1;
  std::int64_t amount = 1;
  trend.rise(calls, amount);
  for (const int pause : pauses) trend.rise(calls += pause, ++amount);

  const std::vector<Trend::High> highs = trend.highs();
  RC_ASSERT(highs.size() <= 66U);
  RC_ASSERT(highs.front().calls == 1);
  RC_ASSERT(highs.back().calls == calls);
  RC_ASSERT(trend.growths() == amount);
  RC_ASSERT(std::ranges::max(highs, {}, &Trend::High::pause).pause == std::ranges::max(pauses));
}

} // namespace
} // namespace headroom::forecast
