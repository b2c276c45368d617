#include "leaks.hpp"

#include "diagnosis.hpp"
#include "forecast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace headroom {
namespace {

constexpr std::size_t kOwnersExamined = 4;
constexpr std::int64_t kSameStep = 16;    // Calls. Of ranks that fail this close together, the lowest runs first.
constexpr std::int64_t kFarOff = 1 << 24; // Calls. A level that would take longer to reach its bound is only noted.

struct LeakContext {
  const RunState& state;
  const SiteResolver& resolve;
  bool finished;
};

/// A send that is still under way at the program's end was never received.
bool stays_held(const Holding& holding, const LeakContext& run) {
  const auto [origin, role] = holding.claim;
  if (holding.amount <= 0 || origin.call == nullptr || role == Role::Kept) return false;
  return role != Role::InFlight || (run.finished && origin.call->action == Action::Send);
}

bool spans_steps(const Holding& holding) { return holding.last.steps - holding.first.steps >= 2; }

/// The loop that made it grow has gone on without it.
bool has_levelled_off(const Holding& holding, const Activity& activity) {
  const std::int64_t pause = holding.longest_pause;
  return std::ranges::any_of(activity.sites, [&](const Activity::Span& site) {
    return site.first >= holding.first.calls - pause && site.first <= holding.last.calls &&
           site.last > holding.last.calls + 2 * pause + 2;
  });
}

/// What can be told without looking at the objects.
bool keeps_growing(const Holding& holding, const LeakContext& run, bool level) {
  const Activity& activity = run.state.activities[holding.rank];
  const std::int64_t fewest = !run.finished || level ? 16 : spans_steps(holding) ? 3 : 8;
  const std::int64_t span = holding.last.calls - holding.first.calls;
  return stays_held(holding, run) && holding.growths >= fewest && 2 * holding.amount > holding.most &&
         (!level || spans_steps(holding)) && span * (level ? 2 : 5) >= activity.calls - holding.first.calls &&
         (span * 5 >= holding.last.calls || spans_steps(holding)) && !has_levelled_off(holding, activity);
}

/// A pool is made in one go, or is used after it is made, and the program keeps every handle.
bool is_pool(const HolderEvidence& suspect, const LeakContext& run) {
  const Holding& holding = suspect.holding;
  const LiveObjects& objects = suspect.population;
  if (suspect.holder.role != Role::Program) return false;
  const std::int64_t after = run.state.activities[holding.rank].calls - holding.last.calls;
  const bool to_the_end = after <= 2 * holding.longest_pause + 8;
  if (!spans_steps(holding))
    return !objects.overwritten || objects.still_used ||
           (!to_the_end && objects.freed == 0 && after * 4 > holding.growths);
  if (to_the_end) return false;
  return objects.still_used || after > holding.last.calls - holding.first.calls ||
         (objects.variables > 0 && !objects.overwritten && after * 4 > holding.last.calls - holding.first.calls);
}

std::uint32_t number_of(const Holding& holding, const Balance& balance) {
  return static_cast<std::uint32_t>(std::ranges::find(balance.holdings, holding.claim, &Holding::claim) -
                                    balance.holdings.begin()) +
         1;
}

/// The rises up to the last growth of a holding. Those after it belong to the program's ending.
std::span<const Rise> rises_until(const Balance& balance, std::uint32_t grown) {
  std::span<const Rise> rises = balance.rises;
  while (!rises.empty() && (rises.back().grown != grown || rises.back().origin.call == nullptr))
    rises = rises.first(rises.size() - 1);
  return rises;
}

Finding finding_of(const ResourceAccount& account, int owner, const std::vector<HolderEvidence>& suspects,
                   const HolderEvidence& blamed) {
  const Limit& limit = account.limit(owner);
  Finding finding{
      .resource = account.resource().name, .unit = account.resource().unit, .scope = account.resource().scope};
  finding.rank = blamed.holding.rank;
  finding.call = blamed.holder.call;
  finding.site = blamed.holder.site;
  finding.limit = limit.value;
  finding.in_use = account.in_use(owner);
  if (limit.value) finding.provenance = limit.provenance;
  finding.evidence = limit.evidence;
  for (const HolderEvidence& suspect : suspects) finding.holders.push_back(suspect.holder);
  for (int other = 0; other < account.owners(); ++other)
    for (const Holding& holding : account.balance(other).holdings)
      if (holding.claim == blamed.holding.claim && holding.amount > 0) finding.ranks.push_back(holding.rank);
  std::ranges::sort(finding.ranks);
  return finding;
}

void describe_leak(Finding& finding, const ResourceAccount& account, int owner,
                   const std::vector<HolderEvidence>& leaking) {
  const Limit& limit = account.limit(owner);
  finding.severity = Severity::Warning;
  finding.kind = FindingKind::Leak;
  if (account.resource().level) {
    finding.summary = fmt::format("{} comes ever closer to the limit on {}", finding.call, finding.resource);
    finding.certainty = Certainty::Conditional;
    finding.notes.emplace_back("this assumes that the value would go on rising; a longer run shows if it starts over");
    finding.cause = {Cause::Overflow, fmt::format("the value has grown step by step to {}", finding.in_use)};
    finding.remedies.push_back(
        {.text = fmt::format("keep the value at {} within a fixed range", place(finding.site)), .site = finding.site});
    return;
  }
  finding.summary = fmt::format("{} holds ever more {} as the run goes on", finding.call,
                                finding.unit == "bytes" ? finding.resource : finding.unit);
  finding.cause = explain_leak(leaking.front(), finding.unit);
  finding.remedies = mend_leaks(leaking, finding);
  add_library_remedies(finding, {.fixed_in = limit.fixed_in}, {});
  if (!limit.knob.empty()) finding.notes.push_back(fmt::format("raising {} only delays the failure", limit.knob));
  if (!limit.value)
    finding.notes.emplace_back(limit.known ? "this library has no limit on it but memory, so there is no forecast"
                                           : "this library's limit is not known, so there is no forecast");
}

std::optional<Finding> leak_of(const ResourceAccount& account, int owner, const LeakContext& run) {
  const Balance& balance = account.balance(owner);
  const bool level = account.resource().level;
  const std::vector<HolderEvidence> suspects = suspects_of(account, owner, run.state, run.resolve);
  std::vector<HolderEvidence> leaking;
  std::ranges::copy_if(suspects, std::back_inserter(leaking), [&](const HolderEvidence& suspect) {
    const std::uint32_t grown = number_of(suspect.holding, balance);
    return keeps_growing(suspect.holding, run, level) && (level || !is_pool(suspect, run)) &&
           is_steady(balance.rises, grown);
  });
  if (leaking.empty()) return std::nullopt;

  Finding finding = finding_of(account, owner, suspects, leaking.front());
  describe_leak(finding, account, owner, leaking);
  const std::uint32_t grown = number_of(leaking.front().holding, balance);
  const auto rises = rises_until(balance, grown);
  if (!rises.empty()) finding.call_index = rises.back().call_index;
  const auto projection = finding.limit && !rises.empty() ? project(rises, grown, *finding.limit) : std::nullopt;
  if (level && (!projection || !projection->exact)) return std::nullopt;
  if (projection && projection->failing.origin.call != nullptr) {
    const Rise& failing = projection->failing;
    finding.forecast = {std::string(failing.origin.call->name), failing.call_index, failing.rank,
                        run.resolve(failing.origin.site),       projection->exact,  failing.calls};
    if (level && failing.call_index > kFarOff) finding.severity = Severity::Note;
  }
  if (!run.finished) {
    finding.certainty = Certainty::Conditional;
    finding.notes.emplace_back("this assumes that the program would not have freed them later: its end was not seen");
  }
  return finding;
}

/// The owners that hold most through holdings of some sort, the lowest first among equals.
template <class Counts> std::vector<int> leading_owners(const ResourceAccount& account, Counts counts) {
  std::vector<std::pair<std::int64_t, int>> owners;
  for (int owner = 0; owner < account.owners(); ++owner) {
    std::int64_t held = 0;
    for (const Holding& holding : account.balance(owner).holdings) held += counts(holding) ? holding.amount : 0;
    if (held > 0) owners.emplace_back(-(held + account.in_use(owner)), owner);
  }
  std::ranges::sort(owners);
  std::vector<int> leading;
  for (std::size_t i = 0; i < std::min(owners.size(), kOwnersExamined); ++i) leading.push_back(owners[i].second);
  return leading;
}

std::int64_t urgency(const Finding& finding) { return finding.forecast ? finding.forecast->calls : INT64_MAX; }

std::optional<Finding> soonest_leak(const ResourceAccount& account, const LeakContext& run) {
  std::optional<Finding> soonest;
  const auto growing = [&](const Holding& holding) { return keeps_growing(holding, run, account.resource().level); };
  for (const int owner : leading_owners(account, growing))
    if (auto leak = leak_of(account, owner, run); leak && (!soonest || urgency(*leak) < urgency(*soonest) - kSameStep))
      soonest = std::move(leak);
  return soonest;
}

/// One object can hold several resources. Its line is named once, for the most urgent.
bool is_named(const std::vector<Finding>& findings, const std::string& call, const Site& site) {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return std::ranges::any_of(finding.remedies, [&](const Remedy& remedy) { return remedy.site == site; }) ||
           (finding.call == call && finding.site == site);
  });
}

void add_unfreed(std::vector<Finding>& findings, const ResourceAccount& account, const LeakContext& run) {
  const auto is_handle = [&](const Holding& holding) {
    return stays_held(holding, run) && holding.claim.role == Role::Program &&
           holding.claim.origin.call->kind != Kind::Memory && holding.claim.origin.call->action != Action::AttachRegion;
  };
  const std::vector<int> owners = account.resource().level ? std::vector<int>{} : leading_owners(account, is_handle);
  if (owners.empty()) return;
  const std::vector<HolderEvidence> suspects = suspects_of(account, owners.front(), run.state, run.resolve);
  std::vector<HolderEvidence> unfreed;
  std::ranges::copy_if(suspects, std::back_inserter(unfreed), [&](const HolderEvidence& suspect) {
    return is_handle(suspect.holding) && suspect.population.count > 0 &&
           !is_named(findings, suspect.holder.call, suspect.holder.site) &&
           std::ranges::none_of(suspect.holder.pinned_by,
                                [&](const Pin& pin) { return is_named(findings, pin.call, pin.site); });
  });
  if (unfreed.empty()) return;
  Finding finding = finding_of(account, owners.front(), suspects, unfreed.front());
  finding.severity = Severity::Note;
  finding.kind = FindingKind::Unfreed;
  finding.call_index = unfreed.front().population.last_call_index;
  finding.summary = fmt::format("{} holds {} at MPI_Finalize, and does not grow", finding.call,
                                amount(unfreed.front().holder.count, finding.unit));
  for (const HolderEvidence& suspect : unfreed)
    finding.remedies.push_back({.text = how_to_release(suspect), .site = suspect.holder.site});
  findings.push_back(std::move(finding));
}

} // namespace

std::vector<Finding> find_leaks(const AccountList& accounts, const RunState& state, const SiteResolver& resolve,
                                bool finished) {
  const LeakContext run{state, resolve, finished};
  std::vector<Finding> leaks;
  for (const ResourceAccount& account : accounts)
    if (auto leak = soonest_leak(account, run)) leaks.push_back(std::move(*leak));
  std::ranges::stable_sort(leaks, {}, [](const Finding& leak) { return std::pair(leak.severity, urgency(leak)); });

  const auto is_level = [&](const Finding& leak) {
    return std::ranges::any_of(accounts, [&](const ResourceAccount& account) {
      return account.resource().name == leak.resource && account.resource().level;
    });
  };
  std::vector<Finding> findings;
  for (Finding& leak : leaks)
    if (is_level(leak) || std::ranges::none_of(findings, [&](const Finding& other) {
          return other.call == leak.call && other.site == leak.site;
        }))
      findings.push_back(std::move(leak));
  if (finished)
    for (const ResourceAccount& account : accounts) add_unfreed(findings, account, run);
  return findings;
}

} // namespace headroom
