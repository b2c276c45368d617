#include "use_by_length.hpp"

#include <algorithm>

namespace headroom::forecast {

void UseByLength::add(std::int64_t steps, const AccountList& accounts, RunEvidence& run, StacksBySite& stacks) {
  auto& by_resource = runs_.emplace_back(steps, decltype(runs_)::value_type::second_type{}).second;
  const auto keep_largest = [](Holders& largest, const Holders& own) {
    for (const auto& [holder, most] : own) largest[holder] = std::max(largest[holder], most);
  };
  for (const ResourceAccount& account : accounts)
    for (int owner = 0; owner < account.owners(); ++owner) {
      Holders own;
      for (const Holding& holding : account.balance(owner).holdings) {
        if (holding.claim.origin.call == nullptr) continue;
        std::int64_t& most = own[{stack_of(holding, account, stacks), holding.claim.role}];
        most = account.resource().level ? std::max(most, holding.trend.most()) : most + holding.trend.most();
      }
      if (!own.empty()) keep_largest(by_resource[account.resource().name], own);
    }
  for (const Survivors& requests : run.dropped_requests())
    keep_largest(by_resource[std::string(kDroppedRequests)],
                 {{{stacks.of(requests.front()->origin), Role::Program}, std::ssize(requests)}});
}

std::vector<Point> UseByLength::of(std::string_view resource, StackId stack, Role role) const {
  std::vector<Point> points;
  for (const auto& [steps, by_resource] : runs_) {
    Point& point = points.emplace_back(Point{steps});
    if (const auto holders = by_resource.find(resource); holders != by_resource.end())
      if (const auto most = holders->second.find({stack, role}); most != holders->second.end())
        point.value = most->second;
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
