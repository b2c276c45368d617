#include "forecast.hpp"

#include <algorithm>
#include <cmath>

namespace headroom {
namespace {

using Rises = std::span<const Rise>;

/// How many of the last rises are those of `period` before, moved up by the same amounts.
std::size_t repeated(Rises rises, std::size_t period) {
  const std::size_t last = rises.size() - 1;
  const auto gain = [&](std::size_t i, std::int64_t Rise::*field) {
    return rises[i].*field - rises[i - period].*field;
  };
  std::size_t count = 0;
  for (; count + period <= last; ++count) {
    const std::size_t i = last - count;
    const Rise& before = rises[i - period];
    if (rises[i].origin != before.origin || rises[i].rank != before.rank ||
        gain(i, &Rise::in_use) != gain(last, &Rise::in_use) ||
        gain(i, &Rise::call_index) != gain(last - count % period, &Rise::call_index))
      break;
  }
  return count;
}

/// The period that explains most of the rises: a short one may only fit between two rare leaks.
std::optional<std::size_t> period_of(Rises rises) {
  std::optional<std::size_t> best;
  std::size_t explained = 0;
  for (std::size_t period = 1; 2 * period < rises.size() && 10 * explained < 9 * rises.size(); ++period) {
    const std::size_t count = repeated(rises, period);
    if (count > period && count + period > explained) {
      best = period;
      explained = count + period;
    }
  }
  if (!best) return best;
  const std::int64_t since = rises[rises.size() - explained].calls;
  return 2 * (rises.back().calls - since) >= rises.back().calls - rises.front().calls ? best : std::nullopt;
}

std::optional<Projection> repeat_until(Rises rises, std::size_t period, std::int64_t limit) {
  const Rises now = rises.last(period);
  const Rises before = rises.last(2 * period).first(period);
  const std::int64_t gain = now[0].in_use - before[0].in_use;
  if (gain <= 0) return std::nullopt;
  const auto rounds_until = [&](const Rise& rise) {
    return std::max<std::int64_t>((limit - rise.in_use) / gain + 1, 1);
  };
  const auto first = static_cast<std::size_t>(std::ranges::min_element(now, {}, rounds_until) - now.begin());
  const std::int64_t rounds = rounds_until(now[first]);
  Rise failing = now[first];
  for (const auto field : {&Rise::call_index, &Rise::calls, &Rise::in_use})
    failing.*field += rounds * (now[first].*field - before[first].*field);
  return Projection{failing, true};
}

std::vector<Rise> growths_of(Rises rises, std::uint32_t grown) {
  std::vector<Rise> growths;
  std::ranges::copy_if(rises, std::back_inserter(growths), [&](const Rise& rise) { return rise.grown == grown; });
  return growths;
}

std::optional<Projection> extend_line(Rises rises, std::uint32_t grown, std::int64_t limit) {
  std::vector<Rise> growths = growths_of(rises, grown);
  std::erase_if(growths, [&](const Rise& rise) {
    return rise.rank != rises.back().rank || rise.origin.call != rises.back().origin.call;
  });
  const Rise& first = growths[growths.size() / 4]; // Set-up bends the start of the line.
  const Rise& last = growths.back();
  if (last.in_use <= first.in_use) return std::nullopt;
  const double stretches =
      static_cast<double>(limit + 1 - last.in_use) / static_cast<double>(last.in_use - first.in_use);
  Rise failing = last;
  for (const auto field : {&Rise::call_index, &Rise::calls, &Rise::in_use})
    failing.*field += static_cast<std::int64_t>(std::ceil(stretches * static_cast<double>(last.*field - first.*field)));
  return Projection{failing, false};
}

} // namespace

std::optional<Projection> project(Rises rises, std::uint32_t grown, std::int64_t limit) {
  if (const auto period = period_of(rises)) return repeat_until(rises, *period, limit);
  return extend_line(rises, grown, limit);
}

Forecast forecast_of(const Projection& projection, const SiteResolver& resolve) {
  const Rise& failing = projection.failing;
  return {std::string(failing.origin.call->name), failing.call_index, failing.rank,
          resolve(failing.origin.site),           projection.exact,   failing.calls};
}

} // namespace headroom
