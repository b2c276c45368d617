#include "collectives.hpp"

#include <boost/smart_ptr/make_local_shared.hpp>

#include <algorithm>
#include <numeric>

namespace headroom {
namespace {

bool fans_out(Form form) { return form == Form::Broadcast || form == Form::Scatter; }
bool fans_in(Form form) { return form == Form::Gather || form == Form::Reduce; }
bool is_rooted(const Call& call) { return fans_out(call.form) || fans_in(call.form); }

const Call& call_of(const Gathering& gathering) {
  return *gathering.entries[static_cast<std::size_t>(gathering.first)].event->call;
}

template <class Ranks> std::shared_ptr<Gathering> gathering_of(const Ranks& ranks, const std::vector<Rank>& remote) {
  auto gathering = std::make_shared<Gathering>();
  gathering->first_side = ranks.size();
  gathering->entries.resize(ranks.size() + remote.size());
  auto entry = gathering->entries.begin();
  for (const auto rank : ranks) (entry++)->rank = static_cast<Rank>(rank);
  for (const Rank rank : remote) (entry++)->rank = rank;
  return gathering;
}

} // namespace

Collectives::Collectives(const Machine& machine, const ModelSet& models, Ownership& objects, Activities& activities,
                         Signals& signals)
    : machine_(machine), models_(models), objects_(objects), activities_(activities), signals_(signals) {
  std::vector<Rank> everyone(static_cast<std::size_t>(machine.ranks()));
  std::iota(everyone.begin(), everyone.end(), 0);
  const auto world = new_team(everyone, {});
  for (const Rank rank : everyone)
    for (const Handle handle : {kWorld, kSelf}) {
      Record& record = objects_.make(Kind::Communicator, {.rank = rank});
      seat(record, handle == kWorld ? world : new_team({rank}, {}), handle == kWorld ? rank : 0);
      objects_.bind(handle, record);
    }
}

Attendance Collectives::enter(const Event& event, Record& on, Record& series) {
  Attendance attendance = event.call->form == Form::CreateGroup ? join_group(event, on) : join_team(series);
  Gathering& gathering = *attendance.gathering;
  if (gathering.first < 0) {
    gathering.first = attendance.member;
    if (is_rooted(*event.call) && on.group->remote.empty()) gathering.root = event.send.peer;
  } else if (!agrees(gathering, event)) {
    return attendance;
  }
  Gathering::Entry& entry = gathering.entries[static_cast<std::size_t>(attendance.member)];
  entry.present = true;
  entry.event.assign(event);
  entry.call = activities_[event.rank].latest;
  entry.on = on;
  if (event.call->action == Action::Construct) entry.seat = on.seat;
  entry.held = is_held(gathering, attendance.member);

  const std::size_t prefix = gathering.prefix;
  while (gathering.prefix < gathering.entries.size() && gathering.entries[gathering.prefix].present) ++gathering.prefix;
  if (++gathering.entered < gathering.entries.size()) {
    if (attendance.member == gathering.root) wake(gathering);
    if (event.call->form == Form::Scan)
      for (std::size_t i = prefix; i < gathering.prefix; ++i) signals_.woken.push_back(gathering.entries[i].rank);
    return attendance;
  }

  if (event.call->form == Form::CreateGroup) {
    std::erase_if(groups_, [&](const auto& known) { return known.second == attendance.gathering; });
  } else {
    series.seat.team->open.pop_front();
    ++series.seat.team->closed;
  }
  if (event.call->form == Form::Intercommunicator)
    bridge(attendance.gathering);
  else
    close(gathering, nullptr);
  return attendance;
}

void Collectives::prepare(Record& request) {
  const TeamPtr parent = request.seat.team;
  parent->prepared.resize(parent->sides[0]->ranks.size() + parent->sides[0]->remote.size());
  const std::pair key(parent->serial, parent->prepared[static_cast<std::size_t>(request.seat.member)]++);
  auto& [team, joined] = preparing_[key];
  if (!team) team = boost::make_local_shared<Team>(Team{parent->serial, parent->sides});
  request.seat.team = team;
  if (++joined == parent->prepared.size()) preparing_.erase(key);
}

Attendance Collectives::join_team(Record& on) {
  Team& team = *on.seat.team;
  const std::size_t turn = on.turn++ - team.closed;
  if (turn == team.open.size()) team.open.push_back(gathering_of(team.sides[0]->ranks, team.sides[0]->remote));
  return {team.open[turn], on.seat.member};
}

Attendance Collectives::join_group(const Event& event, const Record& on) {
  auto& gathering = groups_[{on.serial, event.send.tag, {event.list.begin(), event.list.end()}}];
  if (!gathering) gathering = gathering_of(event.list, {});
  return {gathering, static_cast<int>(std::ranges::find(event.list, event.rank) - event.list.begin())};
}

bool Collectives::agrees(const Gathering& gathering, const Event& event) {
  const Event& first = *gathering.entries[static_cast<std::size_t>(gathering.first)].event;
  const Call& ours = *event.call;
  const Call& theirs = *first.call;
  const bool same_call = ours.action == theirs.action && ours.form == theirs.form && ours.kind == theirs.kind &&
                         ours.timing == theirs.timing;
  if (same_call && (gathering.root == kNoPeer || gathering.root == event.send.peer)) return true;
  if (!mismatch_) mismatch_ = {event.rank, origin_of(event), first.rank, origin_of(first), same_call};
  return false;
}

bool Collectives::is_held(const Gathering& gathering, int member) const {
  if (gathering.root == kNoPeer || (member == gathering.root) != fans_out(call_of(gathering).form)) return false;
  const Event& event = *gathering.entries[static_cast<std::size_t>(member)].event;
  const std::size_t size = gathering.entries.size();
  const std::size_t peer = static_cast<std::size_t>(member == gathering.root ? member + 1 : gathering.root) % size;
  return models_.needs_rendezvous(event.rank, gathering.entries[peer].rank,
                                  event.send.bytes() / std::max<std::int64_t>(event.send.blocks, 1));
}

// A member waits only for those whose data it needs, whatever tree the library uses.
bool Collectives::may_leave(const Attendance& attendance) const {
  const Gathering& gathering = *attendance.gathering;
  if (gathering.done) return true;
  const Gathering::Entry& entry = gathering.entries[static_cast<std::size_t>(attendance.member)];
  if (!entry.present) return false;
  const Form form = entry.event->call->form;
  if (form == Form::Neighbor) return true;
  if (form == Form::Scan) return static_cast<std::size_t>(attendance.member) < gathering.prefix;
  if (gathering.root == kNoPeer) return is_rooted(*entry.event->call) && entry.event->send.peer == kNoPeer;
  const bool eager = !entry.held || released_;
  if (attendance.member == gathering.root) return fans_out(form) && eager;
  return gathering.entries[static_cast<std::size_t>(gathering.root)].present || (fans_in(form) && eager);
}

std::vector<Rank> Collectives::awaited_by(const Attendance& attendance, std::size_t most) const {
  const Gathering& gathering = *attendance.gathering;
  if (gathering.root != kNoPeer && attendance.member != gathering.root)
    if (const auto& root = gathering.entries[static_cast<std::size_t>(gathering.root)]; !root.present)
      return {root.rank};
  std::vector<Rank> absent;
  for (std::size_t i = gathering.prefix; i < gathering.entries.size() && absent.size() < most; ++i)
    if (!gathering.entries[i].present) absent.push_back(gathering.entries[i].rank);
  for (const auto& [key, waiting] : bridges_)
    if (waiting == attendance.gathering) absent.push_back(std::get<1>(key));
  return absent;
}

void Collectives::bridge(const std::shared_ptr<Gathering>& side) {
  const Event& leader = *side->entries[static_cast<std::size_t>(side->entries[0].event->color)].event;
  const auto other = bridges_.extract({leader.send.peer, leader.rank, leader.send.tag});
  if (other)
    close(*other.mapped(), side.get());
  else
    bridges_[{leader.rank, leader.send.peer, leader.send.tag}] = side;
}

void Collectives::close(Gathering& gathering, Gathering* other_side) {
  std::vector<Gathering::Entry*> entries;
  entries.reserve(gathering.entries.size());
  for (Gathering* side : {&gathering, other_side}) {
    if (side == nullptr) continue;
    side->done = true;
    wake(*side);
    for (Gathering::Entry& entry : side->entries) entries.push_back(&entry);
  }
  // Members of a nonblocking or rooted call have moved on, but this call is the one to blame.
  const auto swap_calls = [&] {
    for (Gathering::Entry* entry : entries) std::swap(entry->call, activities_[entry->rank].latest);
    activities_.closing = !activities_.closing;
  };
  swap_calls();
  closing_ = entries;
  const Call& call = call_of(gathering);
  const std::vector<Record*> made =
      call.action == Action::Construct ? construct(entries, gathering.first_side) : std::vector<Record*>{};
  std::vector<Collective::Part> parts;
  parts.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i)
    parts.push_back({&*entries[i]->event, &entries[i]->on, made.empty() ? nullptr : made[i]});
  if (call.action != Action::Free) models_.collective({&call, parts, gathering.first_side});
  for (std::size_t i = 0; i < made.size(); ++i) {
    if (made[i] == nullptr) continue;
    objects_.bind(entries[i]->event->handle, *made[i]);
    if (!signals_.refused) objects_.announce(*made[i]);
    made[i]->bad = std::ranges::binary_search(bad_, made[i]->rank);
  }
  if (signals_.refused)
    for (std::size_t i = 0; i < made.size(); ++i) {
      if (made[i] == nullptr) continue;
      made[i]->announced = true;
      objects_.unbind(entries[i]->rank, entries[i]->event->handle);
    }
  swap_calls();
  closing_.clear();
  bad_.clear();
  for (Gathering::Entry* entry : entries) entry->seat = {};
}

std::vector<Rank> Collectives::closing_ranks() const {
  std::vector<Rank> ranks;
  ranks.reserve(closing_.size());
  for (const Gathering::Entry* entry : closing_) ranks.push_back(entry->rank);
  return ranks;
}

void Collectives::mark_bad(Rank rank) {
  if (activities_.closing) bad_.insert(std::ranges::lower_bound(bad_, rank), rank);
}

void Collectives::wake(const Gathering& gathering) {
  for (const Gathering::Entry& entry : gathering.entries)
    if (entry.present) signals_.woken.push_back(entry.rank);
}

} // namespace headroom
