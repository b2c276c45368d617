#include "models/common/peer_tracker.hpp"

#include <climits>
#include <utility>

namespace headroom {

void PeerTracker::add_interests(Interests& interests) {
  interests.enter.insert(interests.enter.end(), {Action::Collective, Action::Construct, Action::OneSided});
  interests.hooks.push_back(Hook::Send);
}

const std::vector<Rank>& PeerTracker::peers_in(const Event& event) {
  peers_.clear();
  const Object* on = context_.object(event.rank, event.on);
  if (on == nullptr || on->group == nullptr) return peers_;
  if (const std::vector<Rank>& remote = on->group->remote; !remote.empty()) {
    // Between two groups, only an all-to-all goes other than through their first ranks.
    if (event.call->form == Form::Alltoall) return peers_ = remote;
    return peers_ = {event.rank == on->group->ranks.front() ? remote.front() : on->group->ranks.front()};
  }
  const auto add = [&](int member) {
    if (member >= 0 && member < std::ssize(on->group->ranks))
      peers_.push_back(on->group->ranks[static_cast<std::size_t>(member)]);
  };
  if (event.call->action == Action::OneSided) {
    add(std::max(event.send.peer, event.receive.peer));
  } else if (event.call->form == Form::Neighbor) {
    for (const view::Neighbor destination : view::Neighborhood::of(event).destinations) add(destination.rank);
  } else if (event.call->action == Action::Collective) {
    collective_steps(event, group_ranks_.of(*on), steps_);
    for (const CollectiveStep& step : steps_) add(step.peer);
  } else if (event.call->form != Form::CreateGroup) {
    // A constructor agrees on an id by recursive doubling.
    const RankAndSize caller = group_ranks_.of(*on);
    for (int mask = 1; mask < caller.size; mask *= 2) add(caller.rank ^ mask);
  }
  return peers_;
}

void PeerTracker::connect(Rank rank, Rank peer) {
  connected_.resize(context_.machine().node_of.size());
  auto& [sorted, bitmap] = connected_[static_cast<std::size_t>(rank)];
  if (bitmap.empty() && sorted.size() * sizeof(Rank) * CHAR_BIT < connected_.size()) {
    sorted.insert(std::ranges::lower_bound(sorted, peer), peer);
    return;
  }
  bitmap.resize(connected_.size());
  for (const Rank earlier : std::exchange(sorted, {})) bitmap[static_cast<std::size_t>(earlier)] = true;
  bitmap[static_cast<std::size_t>(peer)] = true;
}

} // namespace headroom
