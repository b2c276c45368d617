#include "collectives.hpp"

#include "sim/core/support/invariant.hpp"

#include <boost/smart_ptr/make_local_shared.hpp>

#include <algorithm>
#include <numeric>

namespace headroom {
namespace {

bool fans_out(Form form) { return form == Form::Broadcast || form == Form::Scatter; }
bool fans_in(Form form) { return form == Form::Gather || form == Form::Reduce; }
bool is_rooted(const Call& call) { return fans_out(call.form) || fans_in(call.form); }

/// A broadcast inside another call, as in MPI_File_set_atomicity, comes from the first member.
Rank root_of(const Event& event) { return event.call->action == Action::Collective ? event.send.peer : 0; }

std::int64_t block_bytes(const Event& event) {
  return event.send.bytes() / std::max<std::int64_t>(event.send.blocks, 1);
}

template <class Ranks> CollectiveOpPtr new_operation(const Ranks& ranks, const std::vector<Rank>& remote) {
  auto operation = boost::make_local_shared<CollectiveOp>();
  operation->first_side = ranks.size();
  operation->entries.reserve(ranks.size() + remote.size());
  for (const auto rank : ranks) operation->entries.emplace_back(static_cast<Rank>(rank));
  for (const Rank rank : remote) operation->entries.emplace_back(rank);
  return operation;
}

} // namespace

Collectives::Collectives(const Machine& machine, const ModelSet& models, Ownership& objects, Activities& activities,
                         Notifications& notifications)
    : machine_(machine), models_(models), objects_(objects), activities_(activities), notifications_(notifications) {
  std::vector<Rank> everyone(static_cast<std::size_t>(machine.ranks()));
  std::iota(everyone.begin(), everyone.end(), 0);
  const auto world = new_context(everyone, {});
  for (const Rank rank : everyone)
    for (const Handle handle : {kWorld, kSelf}) {
      ObjectRecord& record = objects_.make(Kind::Communicator, {.rank = rank});
      enrol(record, handle == kWorld ? world : new_context({rank}, {}), handle == kWorld ? rank : 0);
      objects_.bind(handle, record);
    }
}

CollectiveMember Collectives::enter(const Event& event, ObjectRecord& on, ObjectRecord& series) {
  CollectiveMember participant = event.call->form == Form::CreateGroup ? join_group(event, on) : join_series(series);
  CollectiveOp& operation = *participant.operation;
  if (operation.first < 0) {
    operation.first = participant.member;
    if (is_rooted(*event.call) && on.group->remote.empty()) operation.root = root_of(event);
  } else if (!agrees(operation, event)) {
    return participant;
  }

  CollectiveOp::Entry& entry = operation[participant.member];
  entry.present = true;
  entry.event.assign(event);
  entry.call = activities_[event.rank].latest;
  entry.on = on;
  if (event.call->action == Action::Construct) entry.membership = on.membership;
  note_eager_limit(operation, participant.member);

  const std::size_t former_prefix = operation.prefix;
  while (operation.prefix < operation.entries.size() && operation.entries[operation.prefix].present) ++operation.prefix;
  if (++operation.entered < operation.entries.size()) {
    wake_dependents(operation, participant.member, former_prefix);
    return participant;
  }

  if (event.call->form == Form::CreateGroup) {
    std::erase_if(open_groups_, [&](const auto& known) { return known.second == participant.operation; });
  } else {
    CommContext& context = *series.membership.context;
    HEADROOM_INVARIANT(mismatch_ || context.open.front() == participant.operation, "collectives close in their order");
    context.open.pop_front();
    ++context.closed;
  }
  if (event.call->form == Form::Intercommunicator)
    join_sides(participant.operation);
  else
    close(operation, nullptr);
  return participant;
}

void Collectives::prepare(ObjectRecord& request) {
  const CommContextPtr parent = request.membership.context;
  parent->prepared.resize(parent->sides[0]->ranks.size() + parent->sides[0]->remote.size());
  const std::pair key(parent->serial, parent->prepared[static_cast<std::size_t>(request.membership.member)]++);
  auto& [series, joined] = preparing_[key];
  if (!series) series = boost::make_local_shared<CommContext>(CommContext{parent->serial, parent->sides});
  request.membership.context = series;
  if (++joined == parent->prepared.size()) preparing_.erase(key);
}

CollectiveMember Collectives::join_series(ObjectRecord& series) {
  CommContext& context = *series.membership.context;
  const std::size_t position = series.collectives++ - context.closed;
  if (position == context.open.size())
    context.open.push_back(new_operation(context.sides[0]->ranks, context.sides[0]->remote));
  return {context.open[position], series.membership.member};
}

CollectiveMember Collectives::join_group(const Event& event, const ObjectRecord& on) {
  const view::List group = view::group(event);
  auto& operation = open_groups_[{on.serial, event.send.tag, {group.begin(), group.end()}}];
  if (!operation) operation = new_operation(group, {});
  return {operation, static_cast<int>(std::ranges::find(group, event.rank) - group.begin())};
}

bool Collectives::agrees(const CollectiveOp& operation, const Event& event) {
  const Event& first = *operation[operation.first].event;
  const Call& ours = *event.call;
  const Call& theirs = *first.call;
  const bool same_call = ours.action == theirs.action && ours.form == theirs.form && ours.kind == theirs.kind &&
                         ours.timing == theirs.timing &&
                         ours.has(Call::Trait::MayNotWait) == theirs.has(Call::Trait::MayNotWait);
  if (same_call && (operation.root == kNoPeer || operation.root == root_of(event))) return true;
  if (!mismatch_) mismatch_ = {event.rank, origin_of(event), first.rank, origin_of(first), same_call};
  return false;
}

/// A member that sends a block above the eager limit has to wait for the member that receives it.
void Collectives::note_eager_limit(CollectiveOp& operation, int member) {
  CollectiveOp::Entry& entry = operation[member];
  const Event& event = *entry.event;
  const auto send_block = [&](int destination, std::int64_t bytes) {
    if (!models_.needs_rendezvous(event.rank, operation[destination].rank, bytes)) return;
    entry.neighbors.push_back({destination, bytes});
    has_ever_held_ = true;
  };
  if (event.call->form == Form::Neighbor) {
    const auto neighborhood = view::Neighborhood::of(event);
    for (const view::Neighbor source : neighborhood.sources) entry.neighbors.push_back({source.rank});
    for (const auto [destination, bytes] : neighborhood.destinations) send_block(destination, bytes);
  } else if (member == operation.root && event.call->form == Form::Scatter &&
             event.send.blocks == operation.entries.size()) {
    for (int destination = 0; const std::int64_t count : event.counts(event.send)) {
      if (destination != member) send_block(destination, count * event.send.element_size);
      ++destination;
    }
  } else if (operation.root != kNoPeer && (member == operation.root) == fans_out(event.call->form) &&
             event.call->action == Action::Collective) {
    const int receiver =
        member == operation.root ? (member + 1) % static_cast<int>(operation.entries.size()) : operation.root;
    entry.held = models_.needs_rendezvous(event.rank, operation[receiver].rank, block_bytes(event));
    has_ever_held_ = has_ever_held_ || entry.held;
  }
}

/// Wakes those who may leave, before all have entered, because this member has.
void Collectives::wake_dependents(const CollectiveOp& operation, int member, std::size_t former_prefix) {
  const Event& event = *operation[member].event;
  if (member == operation.root)
    wake_present(operation);
  else if (operation.root != kNoPeer && !operation[operation.root].neighbors.empty())
    notifications_.woken.push_back(operation[operation.root].rank);
  if (event.call->form == Form::Scan)
    for (std::size_t i = former_prefix; i < operation.prefix; ++i)
      notifications_.woken.push_back(operation.entries[i].rank);
  if (event.call->form != Form::Neighbor) return;
  const auto neighborhood = view::Neighborhood::of(event);
  for (const auto& neighbors : {neighborhood.sources, neighborhood.destinations})
    for (const view::Neighbor neighbor : neighbors)
      if (operation[neighbor.rank].present) notifications_.woken.push_back(operation[neighbor.rank].rank);
}

void Collectives::wake_present(const CollectiveOp& operation) {
  for (const CollectiveOp::Entry& entry : operation.entries)
    if (entry.present) notifications_.woken.push_back(entry.rank);
}

bool Collectives::is_awaited(const CollectiveOp& operation, const CollectiveOp::AwaitedNeighbor& neighbor) const {
  return !operation[neighbor.member].present && !(neighbor.held_bytes && released_);
}

// A member waits only for those whose data it needs, or who must take its own, whatever tree the library uses.
bool Collectives::may_leave(const CollectiveMember& participant) const {
  const CollectiveOp& operation = *participant.operation;
  if (operation.done) return true;
  const CollectiveOp::Entry& entry = operation[participant.member];
  if (!entry.present) return false; // It entered another collective than the others did.

  const Form form = entry.event->call->form;
  if (form == Form::Neighbor || !entry.neighbors.empty())
    return std::ranges::none_of(entry.neighbors, [&](const auto& neighbor) { return is_awaited(operation, neighbor); });
  if (form == Form::Scan) return static_cast<std::size_t>(participant.member) < operation.prefix;
  // On an intercommunicator, the ranks beside the root take no part.
  if (operation.root == kNoPeer) return is_rooted(*entry.event->call) && entry.event->send.peer == kNoPeer;
  const bool is_eager = !entry.held || released_;
  if (participant.member == operation.root) return fans_out(form) && is_eager;
  return operation[operation.root].present || (fans_in(form) && is_eager);
}

std::vector<Rank> Collectives::awaited_by(const CollectiveMember& participant, std::size_t most) const {
  const CollectiveOp& operation = *participant.operation;
  const CollectiveOp::Entry& entry = operation[participant.member];
  if (operation.root != kNoPeer && !operation[operation.root].present) return {operation[operation.root].rank};

  std::vector<Rank> absent;
  if (entry.present && (entry.event->call->form == Form::Neighbor || !entry.neighbors.empty())) {
    for (const auto& neighbor : entry.neighbors)
      if (const Rank rank = operation[neighbor.member].rank;
          is_awaited(operation, neighbor) && absent.size() < most && std::ranges::count(absent, rank) == 0)
        absent.push_back(rank);
    return absent;
  }
  const bool is_scan = entry.present && entry.event->call->form == Form::Scan;
  const std::size_t end = is_scan ? static_cast<std::size_t>(participant.member) : operation.entries.size();
  for (std::size_t i = operation.prefix; i < end && absent.size() < most; ++i)
    if (!operation.entries[i].present) absent.push_back(operation.entries[i].rank);
  for (const auto& [leaders, waiting] : waiting_sides_)
    if (waiting == participant.operation) absent.push_back(std::get<1>(leaders));
  return absent;
}

std::optional<HeldSend> Collectives::held_send_of(const CollectiveMember& participant) const {
  const CollectiveOp& operation = *participant.operation;
  const CollectiveOp::Entry& entry = operation[participant.member];
  if (released_ || !entry.present) return std::nullopt;
  for (const auto& neighbor : entry.neighbors)
    if (neighbor.held_bytes && is_awaited(operation, neighbor))
      return HeldSend{origin_of(*entry.event), operation[neighbor.member].rank, *neighbor.held_bytes};
  const std::vector<Rank> absent = entry.held ? awaited_by(participant, 1) : std::vector<Rank>{};
  if (absent.empty()) return std::nullopt;
  return HeldSend{origin_of(*entry.event), absent.front(), block_bytes(*entry.event)};
}

/// One side of MPI_Intercomm_create is complete. The call closes when the side that its leader names is too.
void Collectives::join_sides(const CollectiveOpPtr& side) {
  const Event& leader = *(*side)[view::Leaders::of(*(*side)[0].event).local].event;
  const auto leaders = view::Leaders::of(leader);
  if (const auto other = waiting_sides_.extract({leaders.remote, leader.rank, leaders.tag}))
    close(*other.mapped(), side.get());
  else
    waiting_sides_[{leader.rank, leaders.remote, leaders.tag}] = side;
}

void Collectives::close(CollectiveOp& operation, CollectiveOp* other_side) {
  Entries entries;
  entries.reserve(operation.entries.size());
  for (CollectiveOp* side : {&operation, other_side}) {
    if (side == nullptr) continue;
    side->done = true;
    wake_present(*side);
    for (CollectiveOp::Entry& entry : side->entries) entries.push_back(&entry);
  }
  const Action action = operation[operation.first].event->call->action;
  if (action == Action::Collective || action == Action::Construct) tell_models(entries, operation.first_side);
  for (CollectiveOp::Entry* entry : entries) entry->membership = {};
}

void Collectives::tell_models(const Entries& entries, std::size_t first_side) {
  // The members of a nonblocking or rooted call may have moved on, but what the models charge now belongs to this call.
  const auto swap_calls = [&] {
    for (CollectiveOp::Entry* entry : entries) std::swap(entry->call, activities_[entry->rank].latest);
    activities_.closing = !activities_.closing;
  };
  swap_calls();
  closing_ = entries;

  const Call& call = *entries.front()->event->call;
  const std::vector<ObjectRecord*> made =
      call.action == Action::Construct ? construct(entries, first_side) : std::vector<ObjectRecord*>{};
  std::vector<Collective::Part> parts;
  parts.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i)
    parts.push_back({&*entries[i]->event, &entries[i]->on, made.empty() ? nullptr : made[i]});
  models_.collective({&call, parts, first_side});
  publish(entries, made);

  swap_calls();
  closing_.clear();
  bad_.clear();
}

std::vector<Rank> Collectives::closing_ranks() const {
  std::vector<Rank> ranks;
  ranks.reserve(closing_.size());
  for (const CollectiveOp::Entry* entry : closing_) ranks.push_back(entry->rank);
  return ranks;
}

void Collectives::mark_bad(Rank rank) {
  has_made_bad_handles_ = true;
  if (activities_.closing) bad_.insert(std::ranges::lower_bound(bad_, rank), rank);
}

} // namespace headroom
