#include "use_by_length.hpp"

#include <algorithm>

namespace headroom::forecast {

HolderKey key_of(const Holding& holding, const ResourceAccount& account, int owner, StacksBySite& stacks) {
  const StackDetail detail = account.resource().level ? StackDetail::Addresses : StackDetail::Lines;
  return {owner, stacks.of(holding.claim.origin, detail), holding.claim.role};
}

void UseByLength::add(std::int64_t steps, const AccountList& accounts, RunEvidence& run, StacksBySite& stacks) {
  constexpr std::size_t kRunsCompared = 3;
  if (runs_.size() == kRunsCompared) runs_.erase(runs_.begin());
  auto& by_resource = runs_.emplace_back(Run{steps}).by_resource;
  for (const ResourceAccount& account : accounts) {
    std::vector<HolderUse>& uses = by_resource[account.resource().name];
    for (int owner = 0; owner < account.owners(); ++owner)
      for (const Holding& holding : account.balance(owner).holdings)
        if (holding.claim.origin.call != nullptr)
          uses.push_back({key_of(holding, account, owner, stacks), holding.trend.most(), holding.amount});
  }
  for (const Survivors& requests : run.dropped_requests())
    by_resource[std::string(kDroppedRequests)].push_back(
        {{requests.front()->rank, stacks.of(requests.front()->origin)}, std::ssize(requests)});
  for (auto& [resource, uses] : by_resource) std::ranges::sort(uses, {}, &HolderUse::key);
}

std::vector<Point> UseByLength::of(std::string_view resource, const HolderKey& key,
                                   std::int64_t HolderUse::*measure) const {
  std::vector<Point> points;
  for (const Run& run : runs_) {
    Point& point = points.emplace_back(Point{run.steps});
    const auto found = run.by_resource.find(resource);
    if (found == run.by_resource.end()) continue;
    const std::vector<HolderUse>& uses = found->second;
    for (auto use = std::ranges::lower_bound(uses, key, {}, &HolderUse::key); use != uses.end() && use->key == key;
         ++use)
      point.value += *use.*measure;
  }
  return points;
}

LengthEffect effect_of_length(std::span<const Point> by_length) {
  // With lengths that double, a logarithm keeps half its pace, and a square root 0.71 of it.
  constexpr double kKeptPace = 0.6;
  const auto pace = [&](std::size_t from_end) {
    const Point& to = by_length[by_length.size() - 1 - from_end];
    const Point& from = by_length[by_length.size() - 2 - from_end];
    return static_cast<double>(to.value - from.value) / static_cast<double>(to.step - from.step);
  };
  if (by_length.size() == 2) return pace(0) > 0 ? LengthEffect::Weak : LengthEffect::None;
  if (pace(0) <= 0) return pace(1) > 0 ? LengthEffect::Ended : LengthEffect::None;
  return pace(1) > 0 && pace(0) > kKeptPace * pace(1) ? LengthEffect::Steady : LengthEffect::Weak;
}

} // namespace headroom::forecast
