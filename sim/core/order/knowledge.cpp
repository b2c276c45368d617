#include "knowledge.hpp"

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t kClockLanes = 8; // A loop of a fixed length becomes vector instructions.
constexpr std::size_t kCommunicatorsRemembered = 4;

void take_later(Position* into, const Position* ours, const Position* theirs) {
  std::array<Position, kClockLanes> later{};
  for (std::size_t i = 0; i < kClockLanes; ++i) later[i] = ours[i] > theirs[i] ? ours[i] : theirs[i];
  std::ranges::copy(later, into);
}

} // namespace

Knowledge::Knowledge(int ranks)
    : ranks_(static_cast<std::size_t>(ranks)),
      width_(ranks <= kWidestVectorClock ? (ranks_.size() + kClockLanes - 1) / kClockLanes * kClockLanes : 0) {
  if (width_ == 0) return;
  const VectorClockPtr start(new VectorClock);
  start->of.fill(0);
  for (OfRank& each : ranks_) each.clock = start;
}

void Knowledge::merge(VectorClockPtr& into, const VectorClock& from) const {
  VectorClock* merged = into->use_count() == 1 ? into.get() : new VectorClock;
  for (std::size_t i = 0; i < width_; i += kClockLanes) take_later(&merged->of[i], &into->of[i], &from.of[i]);
  if (merged != into.get()) into = merged;
}

void Knowledge::arrive(Arrivals& arrivals, const Stamp& member) const {
  arrivals.members.emplace_back(member.rank, member.at);
  if (width_ == 0) {
    if (!arrivals.is_complete()) return;
    std::ranges::sort(arrivals.members);
    arrivals.reached = 0;
    return;
  }
  if (!arrivals.clock) arrivals.clock = member.clock;
  if (arrivals.last_merged != member.clock) merge(arrivals.clock, *(arrivals.last_merged = member.clock));
  arrivals.clock->of[static_cast<std::size_t>(member.rank)] = member.at;
}

void Knowledge::learn(Rank rank, const Stamp& stamp) {
  OfRank& own = ranks_[static_cast<std::size_t>(rank)];
  if (width_ != 0) merge(own.clock, *stamp.clock);
  Position& known = width_ != 0 ? own.clock->of[static_cast<std::size_t>(stamp.rank)] : own.heard[stamp.rank];
  known = std::max(known, stamp.at);
}

void Knowledge::learn(const Stamp& own, const ArrivalsPtr& arrivals) {
  OfRank& rank = ranks_[static_cast<std::size_t>(own.rank)];
  if (width_ == 0) {
    std::erase_if(rank.collectives, [&](const ArrivalsPtr& earlier) { return earlier->context == arrivals->context; });
    if (rank.collectives.size() == kCommunicatorsRemembered) rank.collectives.erase(rank.collectives.begin());
    rank.collectives.push_back(arrivals);
  } else if (rank.clock == own.clock) {
    rank.clock = arrivals->clock;
  } else {
    merge(rank.clock, *arrivals->clock);
  }
}

Position Knowledge::heard_of(Rank other, const OfRank& own) const {
  const auto heard = own.heard.find(other);
  Position known = heard != own.heard.end() ? heard->second : 0;
  for (const ArrivalsPtr& arrivals : own.collectives) {
    const auto& members = arrivals->members;
    const auto member = members.size() == ranks_.size()
                            ? members.begin() + other
                            : std::ranges::lower_bound(members, other, {}, &std::pair<Rank, Position>::first);
    if (member != members.end() && member->first == other) known = std::max(known, member->second);
  }
  return known;
}

} // namespace headroom
