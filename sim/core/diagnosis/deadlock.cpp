#include "deadlock.hpp"

#include "phrases.hpp"
#include "stall_finding.hpp"
#include "waiting.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace headroom {
namespace {

constexpr std::size_t kMostListed = 64;

struct Waiter : BlockedCall {
  bool in_cycle = false;

  [[nodiscard]] Rank rank() const { return call->event.rank; }
  [[nodiscard]] bool is_finalizing() const { return call->event.call->action == Action::Finalize; }
};

void mark_cycles(std::vector<Waiter>& waiters, std::size_t ranks) {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> wait_for(ranks);
  for (const Waiter& waiter : waiters)
    for (const Rank awaited : waiter.awaited)
      boost::add_edge(std::size_t(waiter.rank()), std::size_t(awaited), wait_for);
  std::vector<int> component(ranks);
  boost::strong_components(wait_for,
                           boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, wait_for)));
  for (Waiter& waiter : waiters)
    waiter.in_cycle = std::ranges::any_of(waiter.awaited, [&](Rank awaited) {
      return component[std::size_t(awaited)] == component[std::size_t(waiter.rank())];
    });
}

/// A cycle is the cause, so its ranks come first. The others wait as a result, and those in MPI_Finalize come last.
std::vector<Waiter> waiters_of(const RunState& state) {
  std::vector<Waiter> waiters;
  for (Rank rank = 0; rank < std::ssize(state.activities.ranks); ++rank)
    for (const OpenCall& call : state.calls_of(rank))
      if (&call == state.call_of(rank, call.event.thread)) waiters.push_back({explain_wait(call, state)});
  mark_cycles(waiters, state.activities.ranks.size());
  std::ranges::stable_sort(waiters, {},
                           [](const Waiter& waiter) { return std::pair(!waiter.in_cycle, waiter.is_finalizing()); });
  return waiters;
}

/// The waiters of one circle through the first, in the order of their waits.
std::vector<std::size_t> first_circle(const std::vector<Waiter>& waiters) {
  std::unordered_map<Rank, std::size_t> in_cycle;
  for (std::size_t i = 0; i < waiters.size() && waiters[i].in_cycle; ++i) in_cycle.try_emplace(waiters[i].rank(), i);
  std::vector<std::size_t> path;
  std::vector<bool> is_passed(waiters.size());
  for (std::size_t at = 0; !in_cycle.empty() && !is_passed[at];) {
    is_passed[at] = true;
    path.push_back(at);
    const auto& awaited = waiters[at].awaited;
    const auto next = std::ranges::find_if(awaited, [&](Rank rank) { return in_cycle.contains(rank); });
    if (next != awaited.end()) at = in_cycle.at(*next);
  }
  return path;
}

/// Of many waiters: one for each place, both ends of a circle so that it can be drawn closed, and then the first.
std::vector<Wait> listed_waits(const std::vector<Waiter>& waiters, const SiteResolver& resolve) {
  const auto place_of = [](const Waiter& waiter) {
    return std::pair(waiter.call->event.call, waiter.call->event.site);
  };
  std::map<std::pair<const Call*, SiteId>, int> ranks_at;
  std::set<std::size_t> listed;
  const auto list = [&](std::size_t index) {
    if (listed.size() < kMostListed) listed.insert(index);
  };
  const std::vector<std::size_t> circle = first_circle(waiters);
  for (std::size_t i = 0; i < circle.size(); ++i)
    if (i < kMostListed / 4 || i + 1 == circle.size()) list(circle[i]);
  for (std::size_t i = 0; i < waiters.size(); ++i)
    if (++ranks_at[place_of(waiters[i])] == 1) list(i);
  for (std::size_t i = 0; i < waiters.size(); ++i) list(i);

  std::vector<Wait> waits;
  for (const std::size_t i : listed) {
    waits.push_back(waiters[i].as_wait(resolve(waiters[i].call->event.site)));
    waits.back().ranks_here = ranks_at[place_of(waiters[i])];
  }
  return waits;
}

void blame(Finding& finding, const Waiter& waiter, const RunState& state, const SiteResolver& resolve) {
  finding.rank = waiter.rank();
  finding.call = waiter.call->event.call->name;
  finding.call_index = state.activities[waiter.rank()].latest.index;
  finding.site = resolve(waiter.call->event.site);
  finding.summary = fmt::format("{} waits for ever {}", finding.call, waiter.reasons.front());
}

/// With `{}` for the sending call and for its place.
std::string_view change_for(const Call& send) {
  if (send.action == Action::Collective)
    return "let every rank enter {} at {} before it waits for a message that is sent after it";
  if (send.form == Form::Buffered)
    return "let the message of {} at {} be received before MPI_Buffer_detach: post its receive first, or detach later";
  return "post the matching receive with MPI_Irecv before {} at {}, or use MPI_Sendrecv";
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
      fmt::format("{} at {} sends {} bytes, and this library buffers at most {} before the receive is posted{}",
                  sender.call, place(sender.site), send.bytes, limit.value.value_or(0),
                  send.origin.call->form == Form::Buffered ? ", so the message stays in the attached buffer" : "")};
  finding.remedies = {
      {.text = fmt::format(fmt::runtime(change_for(*send.origin.call)), sender.call, place(sender.site)),
       .site = sender.site}};
  return finding;
}

/// Says so if the deadlock goes through a call that another library need not wait in.
void note_optional_wait(Finding& finding, const std::vector<Waiter>& waiters) {
  const auto may_not_wait = [](const Waiter& waiter) { return waiter.call->event.call->has(Call::Trait::MayNotWait); };
  if (const auto assumed = std::ranges::find_if(waiters, &Waiter::is_assumed); assumed != waiters.end()) {
    finding.certainty = Certainty::Conditional;
    finding.notes.push_back(
        fmt::format("this assumes that the library waits for other ranks in {}: the standard allows "
                    "that, and the profile does not say",
                    assumed->call->event.call->name));
  } else if (const auto optional = std::ranges::find_if(waiters, may_not_wait);
             optional != waiters.end() && optional->call->event.call->form != Form::Fence) {
    finding.notes.push_back(fmt::format("this library waits for other ranks in {}; the standard allows that, though "
                                        "some libraries do not wait there",
                                        optional->call->event.call->name));
  } else if (const auto member =
                 std::ranges::find_if(waiters, [](const Waiter& waiter) { return waiter.by_algorithm != nullptr; });
             member != waiters.end()) {
    finding.notes.push_back(
        fmt::format("this library's algorithm for {} waits for ranks whose data it does not need; the "
                    "standard lets every collective call wait for all its members",
                    member->by_algorithm->name));
  }
}

} // namespace

Deadlock analyse_deadlock(const RunState& state, const ModelSet& models, const SiteResolver& resolve) {
  const std::vector<Waiter> waiters = waiters_of(state);
  Deadlock deadlock{{.kind = FindingKind::Deadlock}, {}, {}};
  Finding& finding = deadlock.finding;
  finding.effect = Effect::Hang;
  finding.waits = listed_waits(waiters, resolve);
  for (const Waiter& waiter : waiters) {
    if (waiter.is_finalizing()) continue;
    finding.ranks.push_back(waiter.rank());
    deadlock.stuck.emplace_back(waiter.rank(), state.activities[waiter.rank()].calls);
    if (waiter.held) deadlock.largest = std::max(deadlock.largest, waiter.held->bytes);
  }
  std::ranges::sort(finding.ranks);
  if (waiters.empty()) return deadlock;

  blame(finding, waiters.front(), state, resolve);
  note_optional_wait(finding, waiters);
  finding.cause = {Cause::ProgramError, waiters.front().in_cycle
                                            ? "the ranks wait for each other in a circle that no buffering would break"
                                            : "no rank is going to make the call that it waits for"};

  // The receiver of a stopped stream is nearer to the cause than its sender.
  const auto stalled = std::ranges::min_element(waiters, {}, [](const Waiter& waiter) {
    return std::pair(!waiter.stall, waiter.stall && waiter.stall->rank != waiter.rank());
  });
  if (stalled->stall) {
    Finding own = finding;
    blame(own, *stalled, state, resolve);
    deadlock.of_limit = as_stalled(std::move(own), *stalled->stall, state, models, resolve);
    deadlock.is_stall = true;
    return deadlock;
  }
  const auto holding = std::ranges::find_if(waiters, [](const Waiter& waiter) { return waiter.held.has_value(); });
  if (holding == waiters.end()) return deadlock;
  const HeldSend send = holding->held.value_or(HeldSend{});
  const Limit* limit = models.eager_limit(holding->rank(), send.destination, is_blocking_send(*send.origin.call));
  if (limit != nullptr) deadlock.limit = *limit;
  deadlock.of_limit = as_eager(finding, send, deadlock.limit, resolve);
  blame(*deadlock.of_limit, *holding, state, resolve);
  return deadlock;
}

} // namespace headroom
