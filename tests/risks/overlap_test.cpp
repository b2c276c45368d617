// The peak of overlapping intervals, against counting at every position.
#include "sim/core/order/overlap.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace headroom {
namespace {

RC_GTEST_PROP(Overlap, FindsThePeakThatCountingFinds, ()) {
  Overlap overlap;
  std::vector<std::int64_t> at_position(1);
  for (int interval = *rc::gen::inRange(1, 200); interval > 0; --interval) {
    at_position.resize(at_position.size() + *rc::gen::inRange<std::size_t>(0, 4));
    const auto last = static_cast<Position>(at_position.size()) - 1;
    const Position first = last - *rc::gen::inRange(0, std::min(last, 12) + 1);
    const int amount = *rc::gen::inRange(1, 9);
    overlap.add(first, last, amount);
    for (Position position = first; position <= last; ++position)
      at_position[static_cast<std::size_t>(position)] += amount;
    RC_ASSERT(overlap.peak() == std::ranges::max(at_position));
  }
}

TEST(Overlap, ALongWindowIsNeverUnderestimatedAndHardlyOver) {
  constexpr Position kWindow = 100'000;
  Overlap overlap;
  for (Position last = 0; last < 10 * kWindow; ++last) overlap.add(std::max(last - kWindow + 1, 0), last, 1);
  EXPECT_GE(overlap.peak(), kWindow);
  EXPECT_LE(overlap.peak(), kWindow + kWindow / 100);
}

} // namespace
} // namespace headroom
