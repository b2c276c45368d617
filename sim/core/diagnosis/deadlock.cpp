#include "deadlock.hpp"

#include "diagnosis.hpp"
#include "waiting.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t kMostAwaited = 8;
constexpr std::size_t kMostListed = 64;

/// A message that would have gone at once under a higher eager limit.
struct HeldSend {
  Origin origin;
  Rank destination;
  std::int64_t bytes;
};

struct Waiter {
  Rank rank;
  const OpenCall* call;
  std::vector<Rank> awaited{};
  std::vector<std::string> reasons{};
  std::optional<HeldSend> held{};
  bool in_cycle = false;
};

void add_transfer(Waiter& waiter, const ObjectRecord& request, const RunState& state) {
  if (!request.pending || waiter.awaited.size() >= kMostAwaited) return;
  const std::string tag = request.tag == kAnyTag ? "any tag" : fmt::format("tag {}", request.tag);
  if (request.direction == Direction::Send) {
    waiter.reasons.push_back(fmt::format("for rank {} to receive {} bytes with {}", request.peer, request.size, tag));
    if (state.messaging[request.message].held && !waiter.held)
      waiter.held = {request.origin, request.peer, request.size};
  } else {
    const std::string source = request.peer == kAnySource ? "any rank" : fmt::format("rank {}", request.peer);
    waiter.reasons.push_back(fmt::format("for a message from {} with {}", source, tag));
    if (const QueuedMessage* other = state.messaging.near_miss(request))
      waiter.reasons.back() += fmt::format(" (one from rank {} with tag {} has arrived)", other->source, other->tag);
  }
  if (request.peer != kAnySource) {
    waiter.awaited.push_back(request.peer);
    return;
  }
  for (const Rank peer : peers_of(request))
    if (peer != waiter.rank && waiter.awaited.size() < kMostAwaited) waiter.awaited.push_back(peer);
}

void add_work(Waiter& waiter, const PendingWork& work, const RunState& state) {
  for (const ObjectId part : work.parts)
    if (part != kNoObject) add_transfer(waiter, state.objects[part], state);
  if (!work.collective.operation || work.collective.operation->done) return;
  const auto& entry = work.collective.operation->entries[static_cast<std::size_t>(work.collective.member)];
  const std::vector<Rank> absent = state.collectives.awaited_by(work.collective, kMostAwaited);
  if (absent.empty() || !entry.present) return;
  waiter.reasons.push_back(fmt::format("for rank{} {}{} to enter {}", absent.size() == 1 ? "" : "s",
                                       fmt::join(absent, ", "), absent.size() == kMostAwaited ? ", ..." : "",
                                       entry.event->call->name));
  waiter.awaited.insert(waiter.awaited.end(), absent.begin(), absent.end());
  if (entry.held && !waiter.held && !state.collectives.may_leave(work.collective))
    waiter.held = {origin_of(*entry.event), absent.front(),
                   entry.event->send.bytes() / std::max<std::int64_t>(entry.event->send.blocks, 1)};
}

Waiter waiter_in(const OpenCall& call, const RunState& state) {
  const Event& event = call.event;
  Waiter waiter{event.rank, &call};
  add_work(waiter, call.work, state);
  for (const Handle handle : call.awaited)
    if (const ObjectRecord* request = state.objects.find(event.rank, handle)) {
      add_transfer(waiter, *request, state);
      add_work(waiter, request->work, state);
    }
  const ObjectRecord* on = state.objects.find(event.rank, event.on);
  if (call.valid && (event.call->action == Action::Probe || event.call->action == Action::MatchProbe)) {
    ObjectRecord wanted;
    wanted.pending = true;
    wanted.rank = event.rank;
    wanted.membership = on->membership;
    wanted.group = on->group;
    wanted.peer = event.receive.peer < 0 ? kAnySource : peers_of(*on)[static_cast<std::size_t>(event.receive.peer)];
    wanted.tag = event.receive.tag;
    add_transfer(waiter, wanted, state);
  }
  if (waiter.reasons.empty())
    waiter.reasons.emplace_back(event.call->action == Action::Finalize ? "for the others to finish"
                                                                       : "for another rank's matching call");
  std::ranges::sort(waiter.awaited);
  waiter.awaited.erase(std::unique(waiter.awaited.begin(), waiter.awaited.end()), waiter.awaited.end());
  return waiter;
}

void mark_cycles(std::vector<Waiter>& waiters, std::size_t ranks) {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> wait_for(ranks);
  for (const Waiter& waiter : waiters)
    for (const Rank awaited : waiter.awaited) boost::add_edge(std::size_t(waiter.rank), std::size_t(awaited), wait_for);
  std::vector<int> component(ranks);
  boost::strong_components(wait_for,
                           boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, wait_for)));
  for (Waiter& waiter : waiters)
    waiter.in_cycle = std::ranges::any_of(waiter.awaited, [&](Rank awaited) {
      return component[std::size_t(awaited)] == component[std::size_t(waiter.rank)];
    });
}

void blame(Finding& finding, const Waiter& waiter, const RunState& state, const SiteResolver& resolve) {
  finding.rank = waiter.rank;
  finding.call = waiter.call->event.call->name;
  finding.call_index = state.activities[waiter.rank].latest.index;
  finding.site = resolve(waiter.call->event.site);
  finding.summary = fmt::format("{} waits for ever {}", finding.call, waiter.reasons.front());
}

Finding as_eager(Finding finding, const HeldSend& send, const Limit& limit, const SiteResolver& resolve) {
  const Holder sender{std::string(send.origin.call->name), send.bytes, resolve(send.origin.site), Role::InFlight};
  finding.resource = "eager-buffers";
  finding.unit = "bytes";
  finding.limit = limit.value;
  finding.in_use = send.bytes;
  finding.provenance = limit.provenance;
  finding.evidence = limit.evidence;
  finding.holders = {sender};
  finding.cause = {
      Cause::EagerReliance,
      fmt::format("{} at {} sends {} bytes, and this library buffers at most {} before the receive is posted",
                  sender.call, place(sender.site), send.bytes, limit.value.value_or(0))};
  const std::string_view change =
      send.origin.call->action == Action::Collective
          ? "let every rank enter {} at {} before it waits for a message that is sent after it"
          : "post the matching receive with MPI_Irecv before {} at {}, or use MPI_Sendrecv";
  finding.remedies = {
      {.text = fmt::format(fmt::runtime(change), sender.call, place(sender.site)), .site = sender.site}};

  return finding;
}

Wait wait_of(const Waiter& waiter, Site site) {
  return {waiter.rank, std::string(waiter.call->event.call->name), std::move(site), waiter.awaited,
          fmt::format("{}", fmt::join(waiter.reasons, ", and "))};
}

} // namespace

Wait wait_in(const OpenCall& call, const RunState& state) { return wait_of(waiter_in(call, state), {}); }

Deadlock analyse_deadlock(const RunState& state, const ModelSet& models, const SiteResolver& resolve) {
  std::vector<Waiter> waiters;
  for (Rank rank = 0; rank < std::ssize(state.activities.ranks); ++rank)
    for (const OpenCall& call : state.calls_of(rank))
      if (&call == state.call_of(rank, call.event.thread)) waiters.push_back(waiter_in(call, state));
  mark_cycles(waiters, state.activities.ranks.size());
  // The cycle is the cause. Ranks outside it wait as a result, and those in MPI_Finalize least of all.
  std::ranges::stable_sort(waiters, {}, [](const Waiter& waiter) {
    return std::pair(!waiter.in_cycle, waiter.call->event.call->action == Action::Finalize);
  });

  Deadlock deadlock{{.kind = FindingKind::Deadlock}, {}, {}};
  Finding& finding = deadlock.finding;
  finding.effect = Effect::Hang;

  for (const Waiter& waiter : waiters) {
    const Event& event = waiter.call->event;
    if (finding.waits.size() < kMostListed) finding.waits.push_back(wait_of(waiter, resolve(event.site)));
    if (event.call->action == Action::Finalize) continue;
    finding.ranks.push_back(waiter.rank);
    deadlock.stuck.emplace_back(waiter.rank, state.activities[waiter.rank].calls);
    if (waiter.held) deadlock.largest = std::max(deadlock.largest, waiter.held->bytes);
  }
  std::ranges::sort(finding.ranks);
  if (waiters.size() > kMostListed)
    finding.notes.push_back(fmt::format("{} more ranks wait", waiters.size() - kMostListed));
  if (waiters.empty()) return deadlock;

  blame(finding, waiters.front(), state, resolve);
  finding.cause = {Cause::ProgramError, waiters.front().in_cycle
                                            ? "the ranks wait for each other in a circle that no buffering would break"
                                            : "no rank is going to make the call that it waits for"};
  const auto holding = std::ranges::find_if(waiters, [](const Waiter& waiter) { return waiter.held.has_value(); });
  if (holding == waiters.end()) return deadlock;
  const HeldSend send = holding->held.value_or(HeldSend{});
  const Limit* limit = models.eager_limit(holding->rank, send.destination);
  if (limit != nullptr) deadlock.limit = *limit;
  deadlock.eager = as_eager(finding, send, deadlock.limit, resolve);
  blame(*deadlock.eager, *holding, state, resolve);
  return deadlock;
}

} // namespace headroom
