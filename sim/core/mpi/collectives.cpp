#include "collectives.hpp"

#include <boost/smart_ptr/make_local_shared.hpp>

#include <algorithm>
#include <numeric>

namespace headroom {
namespace {

bool fans_out(Form form) { return form == Form::Broadcast || form == Form::Scatter; }
bool fans_in(Form form) { return form == Form::Gather || form == Form::Reduce; }
bool is_rooted(const Call& call) { return fans_out(call.form) || fans_in(call.form); }

const Call& call_of(const CollectiveOp& operation) {
  return *operation.entries[static_cast<std::size_t>(operation.first)].event->call;
}

template <class Ranks> std::shared_ptr<CollectiveOp> gathering_of(const Ranks& ranks, const std::vector<Rank>& remote) {
  auto operation = std::make_shared<CollectiveOp>();
  operation->first_side = ranks.size();
  operation->entries.resize(ranks.size() + remote.size());
  auto entry = operation->entries.begin();
  for (const auto rank : ranks) (entry++)->rank = static_cast<Rank>(rank);
  for (const Rank rank : remote) (entry++)->rank = rank;
  return operation;
}

} // namespace

Collectives::Collectives(const Machine& machine, const ModelSet& models, Ownership& objects, Activities& activities,
                         Notifications& notifications)
    : machine_(machine), models_(models), objects_(objects), activities_(activities), notifications_(notifications) {
  std::vector<Rank> everyone(static_cast<std::size_t>(machine.ranks()));
  std::iota(everyone.begin(), everyone.end(), 0);
  const auto world = new_team(everyone, {});
  for (const Rank rank : everyone)
    for (const Handle handle : {kWorld, kSelf}) {
      ObjectRecord& record = objects_.make(Kind::Communicator, {.rank = rank});
      membership(record, handle == kWorld ? world : new_team({rank}, {}), handle == kWorld ? rank : 0);
      objects_.bind(handle, record);
    }
}

CollectiveMember Collectives::enter(const Event& event, ObjectRecord& on, ObjectRecord& series) {
  CollectiveMember participant = event.call->form == Form::CreateGroup ? join_group(event, on) : join_team(series);
  CollectiveOp& operation = *participant.operation;
  if (operation.first < 0) {
    operation.first = participant.member;
    if (is_rooted(*event.call) && on.group->remote.empty()) operation.root = event.send.peer;
  } else if (!agrees(operation, event)) {
    return participant;
  }
  CollectiveOp::Entry& entry = operation.entries[static_cast<std::size_t>(participant.member)];
  entry.present = true;
  entry.event.assign(event);
  entry.call = activities_[event.rank].latest;
  entry.on = on;
  if (event.call->action == Action::Construct) entry.membership = on.membership;
  entry.held = is_held(operation, participant.member);

  const std::size_t prefix = operation.prefix;
  while (operation.prefix < operation.entries.size() && operation.entries[operation.prefix].present) ++operation.prefix;
  if (++operation.entered < operation.entries.size()) {
    if (participant.member == operation.root) wake(operation);
    if (event.call->form == Form::Scan)
      for (std::size_t i = prefix; i < operation.prefix; ++i) notifications_.woken.push_back(operation.entries[i].rank);
    return participant;
  }

  if (event.call->form == Form::CreateGroup) {
    std::erase_if(groups_, [&](const auto& known) { return known.second == participant.operation; });
  } else {
    series.membership.context->open.pop_front();
    ++series.membership.context->closed;
  }
  if (event.call->form == Form::Intercommunicator)
    bridge(participant.operation);
  else
    close(operation, nullptr);
  return participant;
}

void Collectives::prepare(ObjectRecord& request) {
  const CommContextPtr parent = request.membership.context;
  parent->prepared.resize(parent->sides[0]->ranks.size() + parent->sides[0]->remote.size());
  const std::pair key(parent->serial, parent->prepared[static_cast<std::size_t>(request.membership.member)]++);
  auto& [context, joined] = preparing_[key];
  if (!context) context = boost::make_local_shared<CommContext>(CommContext{parent->serial, parent->sides});
  request.membership.context = context;
  if (++joined == parent->prepared.size()) preparing_.erase(key);
}

CollectiveMember Collectives::join_team(ObjectRecord& on) {
  CommContext& context = *on.membership.context;
  const std::size_t turn = on.turn++ - context.closed;
  if (turn == context.open.size()) context.open.push_back(gathering_of(context.sides[0]->ranks, context.sides[0]->remote));
  return {context.open[turn], on.membership.member};
}

CollectiveMember Collectives::join_group(const Event& event, const ObjectRecord& on) {
  auto& operation = groups_[{on.serial, event.send.tag, {event.list.begin(), event.list.end()}}];
  if (!operation) operation = gathering_of(event.list, {});
  return {operation, static_cast<int>(std::ranges::find(event.list, event.rank) - event.list.begin())};
}

bool Collectives::agrees(const CollectiveOp& operation, const Event& event) {
  const Event& first = *operation.entries[static_cast<std::size_t>(operation.first)].event;
  const Call& ours = *event.call;
  const Call& theirs = *first.call;
  const bool same_call = ours.action == theirs.action && ours.form == theirs.form && ours.kind == theirs.kind &&
                         ours.timing == theirs.timing;
  if (same_call && (operation.root == kNoPeer || operation.root == event.send.peer)) return true;
  if (!mismatch_) mismatch_ = {event.rank, origin_of(event), first.rank, origin_of(first), same_call};
  return false;
}

bool Collectives::is_held(const CollectiveOp& operation, int member) const {
  if (operation.root == kNoPeer || (member == operation.root) != fans_out(call_of(operation).form)) return false;
  const Event& event = *operation.entries[static_cast<std::size_t>(member)].event;
  const std::size_t size = operation.entries.size();
  const std::size_t peer = static_cast<std::size_t>(member == operation.root ? member + 1 : operation.root) % size;
  return models_.needs_rendezvous(event.rank, operation.entries[peer].rank,
                                  event.send.bytes() / std::max<std::int64_t>(event.send.blocks, 1));
}

// A member waits only for those whose data it needs, whatever tree the library uses.
bool Collectives::may_leave(const CollectiveMember& participant) const {
  const CollectiveOp& operation = *participant.operation;
  if (operation.done) return true;
  const CollectiveOp::Entry& entry = operation.entries[static_cast<std::size_t>(participant.member)];
  if (!entry.present) return false;
  const Form form = entry.event->call->form;
  if (form == Form::Neighbor) return true;
  if (form == Form::Scan) return static_cast<std::size_t>(participant.member) < operation.prefix;
  if (operation.root == kNoPeer) return is_rooted(*entry.event->call) && entry.event->send.peer == kNoPeer;
  const bool eager = !entry.held || released_;
  if (participant.member == operation.root) return fans_out(form) && eager;
  return operation.entries[static_cast<std::size_t>(operation.root)].present || (fans_in(form) && eager);
}

std::vector<Rank> Collectives::awaited_by(const CollectiveMember& participant, std::size_t most) const {
  const CollectiveOp& operation = *participant.operation;
  if (operation.root != kNoPeer && participant.member != operation.root)
    if (const auto& root = operation.entries[static_cast<std::size_t>(operation.root)]; !root.present)
      return {root.rank};
  std::vector<Rank> absent;
  for (std::size_t i = operation.prefix; i < operation.entries.size() && absent.size() < most; ++i)
    if (!operation.entries[i].present) absent.push_back(operation.entries[i].rank);
  for (const auto& [key, waiting] : bridges_)
    if (waiting == participant.operation) absent.push_back(std::get<1>(key));
  return absent;
}

void Collectives::bridge(const std::shared_ptr<CollectiveOp>& side) {
  const Event& leader = *side->entries[static_cast<std::size_t>(side->entries[0].event->color)].event;
  const auto other = bridges_.extract({leader.send.peer, leader.rank, leader.send.tag});
  if (other)
    close(*other.mapped(), side.get());
  else
    bridges_[{leader.rank, leader.send.peer, leader.send.tag}] = side;
}

void Collectives::close(CollectiveOp& operation, CollectiveOp* other_side) {
  std::vector<CollectiveOp::Entry*> entries;
  entries.reserve(operation.entries.size());
  for (CollectiveOp* side : {&operation, other_side}) {
    if (side == nullptr) continue;
    side->done = true;
    wake(*side);
    for (CollectiveOp::Entry& entry : side->entries) entries.push_back(&entry);
  }
  // Members of a nonblocking or rooted call have moved on, but this call is the one to blame.
  const auto swap_calls = [&] {
    for (CollectiveOp::Entry* entry : entries) std::swap(entry->call, activities_[entry->rank].latest);
    activities_.closing = !activities_.closing;
  };
  swap_calls();
  closing_ = entries;
  const Call& call = call_of(operation);
  const std::vector<ObjectRecord*> made =
      call.action == Action::Construct ? construct(entries, operation.first_side) : std::vector<ObjectRecord*>{};
  std::vector<Collective::Part> parts;
  parts.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i)
    parts.push_back({&*entries[i]->event, &entries[i]->on, made.empty() ? nullptr : made[i]});
  if (call.action != Action::Free) models_.collective({&call, parts, operation.first_side});
  for (std::size_t i = 0; i < made.size(); ++i) {
    if (made[i] == nullptr) continue;
    objects_.bind(entries[i]->event->handle, *made[i]);
    if (!notifications_.refused) objects_.announce(*made[i]);
    made[i]->bad = std::ranges::binary_search(bad_, made[i]->rank);
  }
  if (notifications_.refused)
    for (std::size_t i = 0; i < made.size(); ++i) {
      if (made[i] == nullptr) continue;
      made[i]->announced = true;
      objects_.unbind(entries[i]->rank, entries[i]->event->handle);
    }
  swap_calls();
  closing_.clear();
  bad_.clear();
  for (CollectiveOp::Entry* entry : entries) entry->membership = {};
}

std::vector<Rank> Collectives::closing_ranks() const {
  std::vector<Rank> ranks;
  ranks.reserve(closing_.size());
  for (const CollectiveOp::Entry* entry : closing_) ranks.push_back(entry->rank);
  return ranks;
}

void Collectives::mark_bad(Rank rank) {
  if (activities_.closing) bad_.insert(std::ranges::lower_bound(bad_, rank), rank);
}

void Collectives::wake(const CollectiveOp& operation) {
  for (const CollectiveOp::Entry& entry : operation.entries)
    if (entry.present) notifications_.woken.push_back(entry.rank);
}

} // namespace headroom
