#include "step_clock.hpp"

#include <algorithm>
#include <utility>

namespace headroom::forecast {
namespace {

/// A stack that runs `per_step * steps + extra` times.
struct Marker {
  StackId stack = 0;
  std::int64_t per_step = 0;
  std::int64_t extra = 0;
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t seen = 0;
  std::int64_t lead_in = 0; ///< The first call since it last ran that stands before it in the source, if any.
};

std::optional<Marker> marker_of(StackId stack, std::size_t rank, std::span<const CallCounts* const> finished) {
  const auto count_in = [&](const CallCounts* run) {
    const auto found = run->ranks[rank].find(stack);
    return found != run->ranks[rank].end() ? found->second.count : 0;
  };
  const CallCounts* shortest = finished.front();
  const CallCounts* longest = finished.back();
  const std::int64_t per_step =
      (count_in(longest) - count_in(shortest)) / (longest->recording.steps - shortest->recording.steps);
  const std::int64_t extra = count_in(longest) - per_step * longest->recording.steps;
  const bool fits = std::ranges::all_of(
      finished, [&](const CallCounts* run) { return count_in(run) == per_step * run->recording.steps + extra; });
  // Any two counts lie on a line, so two runs show a marker only if that line passes near 0.
  if (per_step < 1 || !fits || (finished.size() == 2 && std::abs(extra) > per_step)) return std::nullopt;
  return Marker{stack, per_step, extra};
}

/// For each loop of the rank, the marker that runs most nearly in every step, and of those the first.
std::vector<Marker> markers_of(std::size_t rank, const CallCounts& last, std::span<const CallCounts* const> finished) {
  std::vector<Marker> all;
  for (const auto& [stack, seen] : last.ranks[rank])
    if (auto marker = marker_of(stack, rank, finished)) {
      std::tie(marker->first, marker->last) = std::pair(seen.first, seen.last);
      all.push_back(*marker);
    }
  std::ranges::sort(all, {}, &Marker::first);
  std::vector<Marker> best;
  for (const Marker& marker : all) {
    if (best.empty() || marker.first > best.back().last) {
      best.push_back(marker);
      continue;
    }
    Marker& kept = best.back();
    const std::pair span(kept.first, std::max(kept.last, marker.last));
    if (std::abs(marker.extra) * kept.per_step < std::abs(kept.extra) * marker.per_step) kept = marker;
    std::tie(kept.first, kept.last) = span;
  }
  return best;
}

} // namespace

std::int64_t StepLoop::step_of(std::int64_t call) const {
  return std::max<std::int64_t>(first_step - 1 + (std::ranges::upper_bound(starts, call) - starts.begin()), 1);
}

StepClock::StepClock(std::span<const CallCounts> runs, StackTable& stacks) : loops_(runs.back().ranks.size()) {
  std::vector<const CallCounts*> finished;
  for (const CallCounts& run : runs)
    if (run.finished) finished.push_back(&run);
  if (finished.size() < 2) return;
  std::vector<std::vector<Marker>> markers;
  for (std::size_t rank = 0; rank < loops_.size(); ++rank)
    for (const Marker& marker : markers.emplace_back(markers_of(rank, runs.back(), finished)))
      loops_[rank].push_back({marker.first, marker.last});

  each_call(runs.back().recording, stacks, [&](const Event& event, StackId stack, std::int64_t call) {
    const auto rank = static_cast<std::size_t>(event.rank);
    const auto marker = std::ranges::find_if(markers[rank], [&](const Marker& each) { return call <= each.last; });
    if (marker == markers[rank].end()) return;
    if (marker->stack != stack) {
      // A call that only some steps make may come before the marker, and then begins its step.
      if (marker->seen > 0 && marker->lead_in == 0 && stacks.stands_before(stack, marker->stack))
        marker->lead_in = call;
      return;
    }
    const std::int64_t start = marker->lead_in != 0 ? std::exchange(marker->lead_in, 0) : call;
    const std::int64_t before = marker->seen++ - marker->extra;
    if (before < 0 || before % marker->per_step != 0) return;
    StepLoop& loop = loops_[rank][static_cast<std::size_t>(marker - markers[rank].begin())];
    if (loop.starts.empty()) loop.first_step = before / marker->per_step + 1;
    loop.starts.push_back(start);
  });
}

const StepLoop* StepClock::loop_at(Rank rank, std::int64_t call) const {
  const std::vector<StepLoop>& loops = loops_[static_cast<std::size_t>(rank)];
  const auto next = std::ranges::upper_bound(loops, call, {}, &StepLoop::first);
  return next != loops.begin() ? &*std::prev(next) : nullptr;
}

} // namespace headroom::forecast
