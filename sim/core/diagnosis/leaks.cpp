#include "leaks.hpp"

#include "growth.hpp"
#include "leak_finding.hpp"
#include "library_calls.hpp"
#include "remedies.hpp"
#include "sim/core/order/ordering.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t kOwnersExamined = 4;
constexpr std::int64_t kSameStep = 16;    // Calls. Of ranks that fail this close together, the lowest runs first.
constexpr std::int64_t kFarOff = 1 << 24; // Calls. A level that would take longer to reach its bound is only noted.
constexpr std::int64_t kLongGrowth = 16;  // Growths, where a run was cut or a mere number rises.

/// The owners that score most through their holdings, the lowest first among equals.
template <class Score> std::vector<int> leading_owners(const ResourceAccount& account, Score score) {
  std::vector<std::pair<std::int64_t, int>> owners;
  for (int owner = 0; owner < account.owners(); ++owner) {
    std::int64_t sum = 0;
    for (const Holding& holding : account.balance(owner).holdings) sum += score(holding);
    if (sum > 0) owners.emplace_back(-(sum + account.balance(owner).peak), owner);
  }
  std::ranges::sort(owners);
  std::vector<int> leading;
  for (std::size_t i = 0; i < std::min(owners.size(), kOwnersExamined); ++i) leading.push_back(owners[i].second);
  return leading;
}

std::int64_t calls_left(const Finding& finding) { return finding.forecast ? finding.forecast->calls : INT64_MAX; }

/// The most that one run can say of a holding, before its objects are looked at.
GrowthVerdict best_case(const Holding& holding, bool is_level, RunEvidence& run) {
  const bool is_long = holding.trend.growths() >= kLongGrowth;
  if (holding.claim.role == Role::Kept || (!run.finished && !is_long)) return GrowthVerdict::None;
  // Threads that each hold one for a moment reach a new high whenever more of them happen to coincide.
  const int threads = run.state.order ? run.state.order->of(holding.rank).threads : 1;
  if (threads > 1 && holding.trend.most() <= threads) return GrowthVerdict::None;
  if (!is_level) return growth_verdict(holding, HandleFate::Lost, run);
  // Many counts wander upwards for a while.
  if (shape_of(holding, run) != GrowthShape::Rising) return GrowthVerdict::None;
  return std::min(growth_verdict(holding, HandleFate::Kept, run),
                  is_long ? GrowthVerdict::Grows : GrowthVerdict::Undecided);
}

void mark_undecided(Finding& finding, const Holding& holding, RunEvidence& run) {
  finding.severity = Severity::Note;
  finding.certainty = Certainty::Conditional;
  if (finding.cause->cause != Cause::Overflow)
    finding.summary = fmt::format("{} may hold ever more {} in a longer run", finding.call,
                                  finding.unit == "bytes" ? finding.resource : finding.unit);
  finding.undecided_rounds = run.phases(holding.clock_rank).loop_at(holding.trend.last_growth())->rounds;
  finding.notes.insert(finding.notes.begin(),
                       "one run cannot tell this from set-up, a cache or a burst; runs of several lengths can: "
                       "headroom survey -n RANKS --target-steps N -- PROGRAM {steps}");
}

/// The owner's holdings with the strongest verdict, largest first.
std::pair<GrowingHolders, GrowthVerdict> growing_holders(const ResourceAccount& account, int owner, RunEvidence& run) {
  GrowingHolders growing{&account, owner};
  GrowthVerdict strongest = GrowthVerdict::Undecided;
  for (const Holding& holding : account.balance(owner).holdings) {
    if (best_case(holding, false, run) < strongest) continue;
    const HandleFate fate = evidence_on(holding, account.resource(), owner, run).fate;
    // Bursts that swell, as with messages that grow a little, are common and meet no limit here.
    if (fate == HandleFate::Completed && holding.trend.falls_while_growing() && !account.limit(owner).value) continue;
    const GrowthVerdict verdict = growth_verdict(holding, fate, run);
    if (verdict > strongest) growing.holdings.clear();
    if (verdict >= strongest) growing.holdings.push_back(&holding);
    strongest = std::max(strongest, verdict);
  }
  std::ranges::stable_sort(growing.holdings, std::greater{}, [](const Holding* held) { return held->trend.most(); });
  return {std::move(growing), strongest};
}

std::optional<Finding> leak_of(const GrowingHolders& growing, GrowthVerdict strongest, RunEvidence& run) {
  if (growing.holdings.empty() || strongest == GrowthVerdict::None) return std::nullopt;
  const bool is_level = growing.account->resource().level;
  Finding finding = leak_finding(growing, run);
  const bool is_exact = finding.forecast && finding.forecast->exact;
  const bool is_near = finding.forecast && finding.forecast->call_index <= kFarOff;
  // A few rises in no pattern are what any varying count shows.
  if (is_level && !is_exact && growing.holdings.front()->trend.growths() < kLongGrowth) return std::nullopt;
  if (is_level && !is_near && (!is_exact || strongest != GrowthVerdict::Grows)) return std::nullopt;
  if (strongest == GrowthVerdict::Undecided || (is_level && !is_exact))
    mark_undecided(finding, *growing.holdings.front(), run);
  if (is_level && !is_near) finding.severity = Severity::Note;
  return finding;
}

std::optional<Finding> soonest_leak(const ResourceAccount& account, RunEvidence& run) {
  const auto growth = [&](const Holding& holding) {
    return best_case(holding, account.resource().level, run) != GrowthVerdict::None ? holding.trend.most() : 0;
  };
  std::optional<Finding> soonest;
  const auto weigh = [&](const GrowingHolders& growing, GrowthVerdict verdict) {
    if (auto leak = leak_of(growing, verdict, run);
        leak && (!soonest || std::pair(leak->severity, calls_left(*leak)) <
                                 std::pair(soonest->severity, calls_left(*soonest) - kSameStep)))
      soonest = std::move(leak);
  };
  for (const int owner : leading_owners(account, growth)) {
    if (!account.resource().level) {
      std::apply(weigh, growing_holders(account, owner, run));
      continue;
    }
    // Levels do not add up, and the highest need not be the first to reach the limit.
    for (const Holding& holding : account.balance(owner).holdings)
      weigh({&account, owner, {&holding}}, best_case(holding, true, run));
  }
  return soonest;
}

void add_dropped_requests(std::vector<Finding>& leaks, RunEvidence& run) {
  std::vector<Origin> seen;
  for (const Survivors& requests : run.dropped_requests()) {
    if (std::ranges::count(seen, requests.front()->origin) > 0) continue;
    const Holding holding = holding_of_dropped(requests);
    const GrowthVerdict verdict = growth_verdict(holding, HandleFate::Lost, run);
    if (verdict == GrowthVerdict::None) continue;
    seen.push_back(holding.claim.origin);
    Finding& finding = leaks.emplace_back(dropped_requests_finding(requests, run));
    if (verdict == GrowthVerdict::Undecided) mark_undecided(finding, holding, run);
  }
}

/// Says no more about growth than the run has shown.
std::string_view growth_phrase(const Holding& holding, RunEvidence& run) {
  if (run.phases(holding.clock_rank).loop_at(holding.trend.last_growth()) == nullptr) return ", and does not grow";
  return shape_of(holding, run) <= GrowthShape::Stopped ? ", and did not grow again in this run"
                                                        : ", from a loop that looks like set-up";
}

void add_unfreed(std::vector<Finding>& findings, const ResourceAccount& account, RunEvidence& run) {
  const auto handles_in = [](const Holding& holding) {
    const auto [origin, role] = holding.claim;
    const bool is_handle = role == Role::Program && origin.call != nullptr && origin.call->kind != Kind::Memory &&
                           origin.call->action != Action::AttachRegion;
    return is_handle ? std::max<std::int64_t>(holding.amount, 0) : 0;
  };
  const std::vector<int> owners = account.resource().level ? std::vector<int>{} : leading_owners(account, handles_in);
  if (owners.empty()) return;
  const std::vector<HolderEvidence> suspects = suspects_of(account, owners.front(), run);
  std::vector<HolderEvidence> unfreed;
  std::ranges::copy_if(suspects, std::back_inserter(unfreed), [&](const HolderEvidence& suspect) {
    // A library makes its attribute keys once, for itself.
    if (suspect.population.kind == Kind::Keyval && library_call_at(suspect.holder.site)) return false;
    return handles_in(suspect.holding) > 0 && suspect.population.count > 0 &&
           !names_line(findings, suspect.holder.call, suspect.holder.site) &&
           std::ranges::none_of(suspect.holder.pinned_by,
                                [&](const Pin& pin) { return names_line(findings, pin.call, pin.site); });
  });
  if (unfreed.empty()) return;
  const HolderEvidence& largest = unfreed.front();
  Finding finding = finding_on(account, owners.front(), suspects, largest);
  finding.severity = Severity::Note;
  finding.kind = FindingKind::Unfreed;
  finding.call_index = largest.population.last_call_index;
  finding.summary = fmt::format("{} holds {} at MPI_Finalize{}", finding.call,
                                amount(largest.holder.count, finding.unit), growth_phrase(largest.holding, run));
  for (const HolderEvidence& suspect : unfreed)
    if (suspect.holder.site.stack.empty() || std::ranges::none_of(finding.remedies, [&](const Remedy& remedy) {
          return have_same_user_lines(*remedy.site, suspect.holder.site);
        }))
      finding.remedies.push_back({.text = how_to_release(suspect), .site = suspect.holder.site});
  findings.push_back(std::move(finding));
}

} // namespace

std::vector<Finding> most_urgent_by_line(std::vector<Finding> leaks) {
  std::ranges::stable_sort(leaks, {}, [](const Finding& leak) {
    return std::tuple(leak.severity, leak.forecast ? leak.forecast->step.value_or(0) : INT64_MAX, calls_left(leak));
  });
  std::vector<Finding> findings;
  for (Finding& leak : leaks)
    if (leak.cause->cause == Cause::Overflow || !names_line(findings, leak.call, leak.site))
      findings.push_back(std::move(leak));
  return findings;
}

std::vector<Finding> find_leaks(const AccountList& accounts, RunEvidence& run) {
  std::vector<Finding> leaks;
  for (const ResourceAccount& account : accounts)
    if (auto leak = soonest_leak(account, run)) leaks.push_back(std::move(*leak));
  if (!run.finished) return most_urgent_by_line(std::move(leaks));
  add_dropped_requests(leaks, run);
  std::vector<Finding> findings = most_urgent_by_line(std::move(leaks));
  for (const ResourceAccount& account : accounts) add_unfreed(findings, account, run);
  return findings;
}

} // namespace headroom
