#include "failures.hpp"

#include "sim/core/diagnosis/diagnosis.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::int64_t kCallsAfterFailure = 256;
constexpr std::size_t kMostFailures = 100;

Reaction reaction_in(const Decision& decision, const Call* call) {
  for (const Reaction& reaction : decision.reactions)
    if (reaction.calls.empty() || (call != nullptr && std::ranges::count(reaction.calls, call->name) > 0))
      return reaction;
  return {};
}

bool is_signal(Effect effect) { return effect == Effect::Kill || effect == Effect::Fault; }

} // namespace

Failures::Failures(const Machine& machine, RunState& state, const SiteResolver& resolve, bool enacted)
    : machine_(machine), state_(state), resolve_(resolve), enacted_(enacted) {}

void Failures::decide(Decision decision) {
  std::vector<Rank> ranks = std::exchange(decision.ranks, {});
  if (ranks.empty()) ranks = {state_.activities.caller};
  std::ranges::sort(ranks);
  Pending pending{std::move(decision), {}};
  for (const Rank rank : ranks) {
    if (rank < 0 || rank >= machine_.ranks())
      throw std::out_of_range(fmt::format("a model decided on rank {}, which the job does not have", rank));
    const Effect effect = reaction_in(pending.decision, state_.activities[rank].latest.origin.call).effect;
    if (has_no_calls_left(rank) && !state_.activities.closing) continue;
    // A library takes in unexpected messages only inside a call, so the memory that they fill kills a rank only there.
    const bool by_own_doing = is_signal(effect) && rank == state_.activities.caller;
    if (!pending.decision.next_call && (is_in_call(rank) || state_.activities.closing || by_own_doing)) {
      apply(rank, pending);
    } else if (!deferred_.contains(rank)) {
      if (pending.decision.breach && !pending.facts) pending.facts = facts_of(*pending.decision.breach, rank);
      deferred_.emplace(rank, pending);
    }
  }
  if (state_.activities.closing && state_.notifications.refused) refuse_constructor(ranks);
}

/// A communicator cannot be made without some of its members, so the others fail as those did.
void Failures::refuse_constructor(const std::vector<Rank>& affected) {
  const auto first = errors_.find(affected.front());
  if (first == errors_.end() || first->second.fatal) return;
  for (const Rank rank : state_.collectives.closing_ranks()) errors_.emplace(rank, first->second);
}

bool Failures::is_in_call(Rank rank) const { return !state_.calls_of(rank).empty(); }

void Failures::on_enter(const Event& event) {
  if (is_fatal()) --calls_left_[static_cast<std::size_t>(event.rank)];
  if (deferred_.empty() || event.call->kind == Kind::Memory || event.call->action == Action::Touch) return;
  if (auto waiting = deferred_.extract(event.rank)) apply(event.rank, waiting.mapped());
}

void Failures::apply(Rank rank, Pending& pending) {
  const CallRef& call = state_.activities[rank].latest;
  const Reaction reaction = reaction_in(pending.decision, call.origin.call);
  const Effect effect = reaction.effect;
  const std::string text = fill(reaction.text, pending.decision, rank);
  if (pending.decision.breach) record(rank, pending, reaction, text);
  if (effect == Effect::BadHandle) state_.collectives.mark_bad(rank);
  // A wrong size that is reported ends the run: going on would only corrupt memory.
  if (effect == Effect::Allow || effect == Effect::BadHandle ||
      (effect == Effect::Truncate && !pending.decision.breach))
    return;

  const bool handled = effect == Effect::Fail && call.handled;
  handled_ = handled_ || handled;
  const bool fatal = !handled || !enacted_;
  errors_.insert_or_assign(rank, EnactedError{effect, reaction.error_class, text, fatal});
  if (rank == state_.activities.caller || state_.activities.closing) state_.notifications.refused = true;
  state_.notifications.woken.push_back(rank);
  if (fatal) kill(rank, effect);
}

void Failures::kill(Rank rank, Effect effect) {
  ends_at_once_ = ends_at_once_ || is_signal(effect);
  if (!is_fatal()) {
    calls_left_.assign(machine_.node_of.size(), ends_at_once_ ? 0 : kCallsAfterFailure);
    // Real ranks run side by side and would fail together. The lowest one is reported, so it may catch up.
    if (!ends_at_once_)
      calls_left_[0] += std::max<std::int64_t>(state_.activities[rank].calls - state_.activities[0].calls, 0);
  }
  calls_left_[static_cast<std::size_t>(rank)] = 0;
}

void Failures::record(Rank rank, Pending& pending, const Reaction& reaction, const std::string& text) {
  const Breach& breach = *pending.decision.breach;
  const CallRef& call = state_.activities[rank].latest;
  const auto same = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.finding.resource == breach.account->resource().name && entry.origin.call == call.origin.call &&
           (entry.origin.site == call.origin.site || is_fatal() || state_.activities.closing);
  });
  std::vector<Rank> ranks;
  if (same != entries_.end()) {
    ranks = std::move(same->finding.ranks);
  } else if (is_fatal() || entries_.size() >= kMostFailures) {
    return; // A further failure in a dying job may only follow from the first.
  }
  if (const auto place = std::ranges::lower_bound(ranks, rank); place == ranks.end() || *place != rank)
    ranks.insert(place, rank);
  const bool follows = state_.activities.closing && std::exchange(pending.is_recorded, true);
  if (same != entries_.end() &&
      (follows || std::pair(same->finding.call_index, same->finding.rank) <= std::pair(call.index, rank))) {
    same->finding.ranks = std::move(ranks);
    return;
  }

  Entry entry = pending.facts ? *pending.facts : facts_of(breach, rank);
  entry.origin = call.origin;
  Finding& finding = entry.finding;
  finding.rank = rank;
  finding.ranks = std::move(ranks);
  finding.call = call.origin.call != nullptr ? call.origin.call->name : "MPI_Init";
  finding.call_index = call.index;
  finding.site = resolve_(call.origin.site);
  finding.summary = finding.call + " " + (breach.summary.empty() ? "runs out of " + finding.resource : breach.summary);
  finding.effect = reaction.effect;
  finding.error_class = reaction.error_class;
  finding.signal = reaction.signal;
  finding.vendor_message = text;
  if (const auto open = state_.calls_of(rank);
      !open.empty() && open.back().event.call->action == Action::Touch && open.back().event.site != 0)
    finding.touch_site = resolve_(open.back().event.site);
  (same != entries_.end() ? *same : entries_.emplace_back()) = std::move(entry);
}

Failures::Entry Failures::facts_of(const Breach& breach, Rank rank) const {
  const auto& account = static_cast<const ResourceAccount&>(*breach.account);
  const Resource& resource = account.resource();
  Entry entry{
      {.kind = breach.kind, .resource = resource.name, .unit = resource.unit, .scope = resource.scope, .rank = rank},
      {},
      {},
      breach.limit.value_or(account.limit(breach.owner))};
  Finding& finding = entry.finding;
  if (resource.scope == Scope::Rank && breach.owner != rank) finding.owner = breach.owner;
  finding.limit = entry.limit.value;
  finding.in_use = breach.in_use.value_or(account.in_use(breach.owner));
  finding.requested = breach.requested;
  finding.provenance = entry.limit.provenance;
  finding.evidence = entry.limit.evidence;
  finding.true_value = breach.true_value;
  finding.wrapped_value = breach.wrapped_value;
  finding.bitmaps = breach.bitmaps;
  finding.notes = breach.notes;

  RunEvidence run(state_, resolve_, false);
  const auto suspects =
      breach.in_use || resource.level ? std::vector<HolderEvidence>{} : suspects_of(account, breach.owner, run);
  if (!suspects.empty()) entry.largest_holder = suspects.front().holding.claim.origin;
  diagnose(finding, breach, suspects, run);
  const bool drifts = machine_.ranks() > 1 && rank != state_.activities.caller && !state_.activities.closing;
  const bool unexpected =
      machine_.ranks() > 1 && std::ranges::count(finding.holders, Role::Unexpected, &Holder::role) > 0;
  const Rank slow = rank == state_.activities.caller ? state_.messaging.backlogged_to(rank) : kNoPeer;
  const bool is_backlog =
      slow != kNoPeer && entry.largest_holder.call != nullptr && entry.largest_holder.call->sends() && !unexpected;
  if (is_backlog)
    finding.notes.push_back(
        fmt::format("the queue to rank {} is full, since that rank is in no MPI call that would empty "
                    "it; until it is, each further message stays with its sender",
                    slow));
  finding.certainty =
      breach.certainty.value_or(drifts || unexpected || is_backlog ? Certainty::Timing : Certainty::Certain);
  return entry;
}

std::string Failures::fill(const std::string& text, const Decision& decision, Rank rank) const {
  const Call* call = state_.activities[rank].latest.origin.call;
  std::map<std::string, std::string> fields{{"call", std::string(call != nullptr ? call->name : "MPI_Init")},
                                            {"rank", std::to_string(rank)},
                                            {"node", machine_.nodes[std::size_t(machine_.node(rank))].name},
                                            {"limit", "?"},
                                            {"in_use", "?"}};
  if (const auto& breach = decision.breach) {
    if (const auto limit = breach->limit ? breach->limit->value : breach->account->limit(breach->owner).value)
      fields["limit"] = std::to_string(*limit);
    fields["in_use"] = std::to_string(breach->in_use.value_or(breach->account->in_use(breach->owner)));
  }
  for (const auto& [name, value] : decision.fields) fields[name] = value;
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const auto& [name, value] : fields) arguments.push_back(fmt::arg(name.c_str(), value));
  return fmt::vformat(text, arguments);
}

std::optional<EnactedError> Failures::take_error(Rank rank) {
  if (errors_.empty()) return std::nullopt;
  auto found = errors_.extract(rank);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

std::vector<Failures::Entry> Failures::conclude() {
  for (auto& [rank, pending] : std::exchange(deferred_, {})) apply(rank, pending);
  return entries_;
}

} // namespace headroom
