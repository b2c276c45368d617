#include "growth.hpp"

#include <cmath>

namespace headroom {
namespace {

using Highs = std::vector<Trend::High>;

constexpr std::int64_t kFewestRounds = 8;    // A shorter loop beside a longer one is taken for set-up.
constexpr std::int64_t kTimeLoopRounds = 24; // "A few dozen steps", which is what users are asked to run.
constexpr std::int64_t kBriefPart = 16;      // Growth within 1/16 of a loop is one event.
constexpr double kChance = 0.01;

bool is_brief(const Loop& loop) {
  return loop.rounds < kFewestRounds && loop.most_rounds < kTimeLoopRounds && !loop.is_on_command_line;
}

/// The longest pause, without those of the first third: a first step often does much that the others do not.
std::int64_t usual_pause(const Highs& highs) {
  return std::ranges::max(std::span(highs).subspan(highs.size() / 3), {}, &Trend::High::pause).pause;
}

/// The last high of each cluster: an inner loop that takes three handles is one occasion.
Highs occasions_in(const Highs& highs, std::int64_t pause) {
  Highs occasions{highs.front()};
  for (const Trend::High& high : std::span(highs).subspan(1))
    (4 * high.pause >= pause ? occasions.emplace_back() : occasions.back()) = high;
  return occasions;
}

/// How many calls the loop has made since `growth`. One long gap after it, such as a last step's output, is left out.
std::int64_t calls_since(std::int64_t growth, const Phases& phases) {
  std::int64_t most = 0;
  for (const Activity::Span& site : phases.repeating)
    if (site.first <= growth)
      most = std::max(most, site.last - growth - (site.longest_gap_end > growth ? site.longest_gap : 0));
  return most;
}

/// Where use falls back between its highs, those say little: what counts is whether it falls back as far as it did.
std::optional<GrowthShape> shape_of_bursts(const Trend& trend, const Highs& highs) {
  const auto follows_deep_fall = [](const Trend::High& high) { return high.floor < high.amount - high.floor; };
  const auto first = std::ranges::find_if(highs, follows_deep_fall);
  const auto last = std::find_if(highs.rbegin(), highs.rend(), follows_deep_fall);
  if (2 * (last - highs.rbegin()) >= std::ssize(highs) || last->floor > first->floor ||
      trend.recoveries() >= kFewestRounds)
    return std::nullopt;
  return &*first == &*last && first->floor > 0 ? GrowthShape::Doubtful : GrowthShape::Stopped;
}

bool has_slowed(const Highs& occasions) {
  const std::size_t from = (occasions.size() - 3) / 3;
  const Trend::High& middle = occasions[(from + occasions.size() - 1) / 2];
  const auto pace = [](const Trend::High& before, const Trend::High& after) {
    return static_cast<double>(after.amount - before.amount) / static_cast<double>(after.calls - before.calls);
  };
  return 2 * pace(middle, occasions.back()) <= pace(occasions[from], middle);
}

/// A cache misses at uneven times, and its old entries are used again.
bool looks_like_cache(const Holding& holding, const Highs& occasions, std::int64_t pause, const RunEvidence& run) {
  const SiteObjects* of_site = run.state.objects.objects_of_site(holding.rank, holding.claim.origin);
  const std::size_t from = occasions.size() / 3;
  const std::int64_t mean =
      (occasions.back().calls - occasions[from].calls) / static_cast<std::int64_t>(occasions.size() - 1 - from);
  return of_site != nullptr && of_site->are_old_ones_used() && pause > 2 * mean;
}

/// One growth in the middle of a loop is a lazy start if its handle is then used, and else may be the first of many.
GrowthShape shape_of_one_event(const Holding& holding, const Loop& loop, const RunEvidence& run) {
  const Trend& trend = holding.trend;
  const std::int64_t brief = loop.calls() / kBriefPart;
  if (trend.first_growth() - loop.first <= brief || holding.claim.role != Role::Program ||
      (trend.first_fall() != 0 && trend.first_fall() <= loop.last))
    return GrowthShape::Flat;
  const Kind kind = holding.claim.origin.call->kind;
  const bool shows_its_uses =
      kind == Kind::None || kind == Kind::Communicator || kind == Kind::Window || kind == Kind::File;
  const SiteObjects* of_site = run.state.objects.objects_of_site(holding.rank, holding.claim.origin);
  const bool is_used = of_site != nullptr && of_site->last_use > trend.last_growth() + brief;
  return shows_its_uses && !is_used ? GrowthShape::Doubtful : GrowthShape::Stopped;
}

/// A large burst in the first round sets a high that a leak from the same line takes long to pass.
bool leaves_ever_more(const Holding& holding, const Loop& loop, RunEvidence& run) {
  const Trend& trend = holding.trend;
  if (holding.claim.role != Role::Program || holding.amount < kFewestRounds || holding.amount >= trend.most() - 1 ||
      trend.falls_while_growing() || 2 * (trend.last_growth() - loop.first) > loop.calls())
    return false;
  const Survivors& left = run.survivors(holding.rank, holding.claim.origin);
  const std::int64_t quarter = (loop.last - trend.last_growth()) / 4;
  return std::ssize(left) >= kFewestRounds && left[1]->made_at < loop.last - 2 * quarter &&
         left[left.size() / 2]->made_at > loop.last - 3 * quarter && left.back()->made_at > loop.last - quarter;
}

/// The command line gives the length of another loop that communicates, and this one is shorter or serves that one.
bool is_beside_time_loop(const Loop& loop, const Holding& holding, RunEvidence& run) {
  const SiteObjects* of_site = run.state.objects.objects_of_site(holding.rank, holding.claim.origin);
  return !loop.is_on_command_line && std::ranges::any_of(run.phases(holding.clock_rank).loops, [&](const Loop& other) {
    return other.is_on_command_line && other.communicates &&
           (other.calls() >= loop.calls() || (of_site != nullptr && other.contains(of_site->last_use)));
  });
}

/// Another loop that may be the time loop, which would make `loop` a part of set-up or of the ending.
bool has_rival(const Loop& loop, const Holding& holding, RunEvidence& run) {
  const SiteObjects* of_site = run.state.objects.objects_of_site(holding.rank, holding.claim.origin);
  return std::ranges::any_of(run.phases(holding.clock_rank).loops, [&](const Loop& other) {
    const bool tears_down = other.contains(holding.trend.last_fall());
    if (&other == &loop || !other.communicates || tears_down) return false;
    if (other.is_on_command_line && !loop.is_on_command_line) return true;
    if (other.last < loop.first)
      return !loop.is_on_command_line && other.calls() > loop.calls() && other.sites >= loop.sites;
    const bool uses_them = of_site != nullptr && other.contains(of_site->last_use);
    return other.calls() > loop.calls() || other.rounds > loop.rounds ||
           (uses_them && (loop.rounds < kTimeLoopRounds || !loop.communicates));
  });
}

GrowthVerdict verdict_on_rise(const Holding& holding, const Loop& loop, HandleFate fate, RunEvidence& run) {
  using enum GrowthVerdict;
  if (is_beside_time_loop(loop, holding, run) && (fate != HandleFate::Lost || loop.rounds < kTimeLoopRounds))
    return None;
  const bool is_short = is_brief(loop) && holding.trend.growths() < kFewestRounds;
  const bool is_rivalled = has_rival(loop, holding, run);
  if (is_short && (is_rivalled || !loop.communicates)) return None;
  // A set-up loop seldom loses handles, so those count even beside a rival, unless the command line names that one.
  const bool may_be_time_loop = loop.communicates && loop.rounds >= kTimeLoopRounds &&
                                std::ranges::none_of(run.phases(holding.clock_rank).loops, &Loop::is_on_command_line);
  if (fate == HandleFate::Lost) return !is_rivalled || loop.is_on_command_line || may_be_time_loop ? Grows : Undecided;
  if (loop.communicates) return is_rivalled || fate == HandleFate::Completed ? Undecided : Grows;
  return loop.is_on_command_line || (!is_rivalled && fate != HandleFate::Completed) ? Undecided : None;
}

} // namespace

GrowthShape shape_of(const Holding& holding, RunEvidence& run) {
  const Trend& trend = holding.trend;
  if (trend.growths() == 0 || holding.claim.origin.call == nullptr) return GrowthShape::Flat;
  const Phases& phases = run.phases(holding.clock_rank);
  const Loop* loop = phases.loop_at(trend.last_growth());
  if (loop == nullptr) return GrowthShape::Flat;
  const std::int64_t span = trend.last_growth() - trend.first_growth();
  if (leaves_ever_more(holding, *loop, run)) return GrowthShape::Doubtful;
  if (span * kBriefPart < loop->calls()) return shape_of_one_event(holding, *loop, run);

  const Highs highs = trend.highs();
  if (const auto shape = shape_of_bursts(trend, highs)) return *shape;
  const std::int64_t pause = usual_pause(highs);
  const Highs occasions = occasions_in(highs, pause);
  if (const std::int64_t since = calls_since(trend.last_growth(), phases); since > 2 * pause) {
    // The chance that so many growths at random times would all have come so early.
    const double chance = std::pow(static_cast<double>(span) / static_cast<double>(span + since), occasions.size());
    const bool turns_over = trend.first_fall() != 0 && trend.first_fall() <= loop->last;
    return chance < kChance || turns_over ? GrowthShape::Stopped : GrowthShape::Doubtful;
  }
  if (occasions.size() < 3 || has_slowed(occasions) || looks_like_cache(holding, occasions, pause, run))
    return GrowthShape::Doubtful;
  return GrowthShape::Rising;
}

GrowthVerdict growth_verdict(const Holding& holding, HandleFate fate, RunEvidence& run) {
  const GrowthShape shape = shape_of(holding, run);
  if (shape < GrowthShape::Doubtful) return GrowthVerdict::None;
  const Loop& loop = *run.phases(holding.clock_rank).loop_at(holding.trend.last_growth());
  // One message or request for each other rank, as at shutdown, is bounded by the job.
  const bool is_message = holding.claim.origin.call->sends() || holding.claim.origin.call->receives();
  if (is_message && !loop.is_on_command_line && loop.sites <= 2 &&
      std::abs(loop.rounds - std::ssize(run.state.activities.ranks)) <= 1)
    return GrowthVerdict::None;
  const GrowthVerdict verdict = verdict_on_rise(holding, loop, fate, run);
  if (shape == GrowthShape::Rising) return verdict;
  return fate == HandleFate::Completed || is_brief(loop) ? GrowthVerdict::None
                                                         : std::min(verdict, GrowthVerdict::Undecided);
}

} // namespace headroom
