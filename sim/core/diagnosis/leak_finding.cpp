#include "leak_finding.hpp"

#include "diagnosis.hpp"
#include "library_calls.hpp"
#include "remedies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace headroom {
namespace {

void describe_level(Finding& finding, const Holding& holding) {
  finding.in_use = holding.trend.most();
  finding.holders.resize(1);
  finding.holders.front() = {finding.call, finding.in_use, finding.site};
  finding.summary = fmt::format("{} comes ever closer to the limit on {}", finding.call, finding.resource);
  finding.certainty = Certainty::Conditional;
  finding.notes.emplace_back("this assumes that the value would go on rising; a longer run shows if it starts over");
  finding.cause = {Cause::Overflow, fmt::format("the value has grown step by step to {}", finding.in_use)};
  finding.remedies.push_back(
      {.text = fmt::format("keep the value at {} within a fixed range", place(finding.site)), .site = finding.site});
}

void describe_growth(Finding& finding, const std::vector<HolderEvidence>& leaking, const Limit& limit) {
  finding.summary = fmt::format("{} holds ever more {} as the run goes on", finding.call,
                                finding.unit == "bytes" ? finding.resource : finding.unit);
  finding.cause = explain_growth(leaking.front(), finding.unit);
  finding.remedies = leak_remedies(leaking, finding);
  add_library_remedies(finding, {.fixed_in = limit.fixed_in}, {});
  if (!limit.knob.empty()) finding.notes.push_back(fmt::format("raising {} only delays the failure", limit.knob));
  if (limit.value) return;
  if (finding.resource == "node-memory") {
    finding.notes.emplace_back("give --node-memory for a forecast");
    return;
  }
  finding.notes.push_back(
      fmt::format("{}, so there is no forecast; with --node-memory there is one where the profile "
                  "knows what each takes",
                  limit.known ? "this library has no limit on it but memory" : "this library's limit is not known"));
}

/// Whether the rounds of the loop have come to make more calls, as where each visits all the objects so far.
bool have_rounds_lengthened(const Trend& trend) {
  const std::vector<Trend::High> highs = trend.highs();
  const std::size_t third = (highs.size() - 1) / 3;
  const auto calls_until = [&](std::size_t end) { return highs[end].calls - highs[end - third].calls; };
  return third >= 4 && 4 * calls_until(3 * third) > 5 * calls_until(2 * third);
}

/// By the calls of the failing rank's loop. The amounts tell where that rank has none, or its calls are no measure.
double times_as_long(const Rise& failing, const std::vector<Rise>& rises, const Holding& holding, RunEvidence& run) {
  const Rise& latest = rises.back();
  const Rise& earliest = *std::ranges::find(rises, latest.grown, &Rise::grown);
  const Loop* loop = failing.rank == latest.rank ? run.phases(latest.rank).loop_at(latest.calls) : nullptr;
  double times = 0;
  if (loop != nullptr && holding.clock_rank == holding.rank && !have_rounds_lengthened(holding.trend)) {
    times = static_cast<double>(failing.calls - loop->first + 1) / static_cast<double>(loop->calls());
  } else {
    const bool is_all_logged = earliest.calls <= holding.trend.first_growth() && earliest.in_use < latest.in_use;
    const std::int64_t gain = std::max(holding.trend.most(), is_all_logged ? latest.in_use - earliest.in_use : 0);
    times = 1 + static_cast<double>(failing.in_use - latest.in_use) / static_cast<double>(gain);
  }
  return std::max(std::round(100 * times) / 100, 1.0);
}

void add_forecast(Finding& finding, const GrowingHolders& growing, RunEvidence& run) {
  const std::vector<Rise> rises = growing.rises();
  if (rises.empty()) return;
  finding.call_index = rises.back().call_index;
  const auto projection = finding.limit ? project(rises, growing.first_number(), *finding.limit) : std::nullopt;
  if (!projection || projection->failing.origin.call == nullptr) return;
  finding.forecast = forecast_of(*projection, run.resolve);
  finding.forecast->times = times_as_long(projection->failing, rises, *growing.holdings.front(), run);
}

} // namespace

std::uint32_t GrowingHolders::first_number() const {
  return static_cast<std::uint32_t>(holdings.front() - account->balance(owner).holdings.data()) + 1;
}

std::vector<Rise> GrowingHolders::rises() const {
  std::vector<Rise> log = account->balance(owner).rises;
  const std::uint32_t grown = first_number();
  while (!log.empty() && (log.back().grown != grown || log.back().origin.call == nullptr)) log.pop_back();
  if (account->resource().level) std::erase_if(log, [&](const Rise& rise) { return rise.grown != grown; });
  return log;
}

Finding finding_on(const ResourceAccount& account, int owner, const std::vector<HolderEvidence>& suspects,
                   const HolderEvidence& blamed) {
  const Limit& limit = account.limit(owner);
  Finding finding{
      .resource = account.resource().name, .unit = account.resource().unit, .scope = account.resource().scope};
  finding.rank = blamed.holding.rank;
  finding.call = blamed.holder.call;
  finding.site = blamed.holder.site;
  finding.limit = limit.value;
  if (limit.value) finding.provenance = limit.provenance;
  finding.evidence = limit.evidence;
  for (const HolderEvidence& suspect : suspects) {
    finding.holders.push_back(suspect.holder);
    finding.in_use += suspect.holder.count;
  }
  const bool is_held = blamed.holding.amount > 0 && !account.resource().level;
  for (int other = 0; other < account.owners(); ++other)
    for (const Holding& holding : account.balance(other).holdings)
      if (holding.claim == blamed.holding.claim &&
          (is_held ? holding.amount > 0 : 2 * holding.trend.most() > blamed.holding.trend.most()))
        finding.ranks.push_back(holding.rank);
  std::ranges::sort(finding.ranks);
  return finding;
}

Finding leak_finding(const GrowingHolders& growing, RunEvidence& run) {
  const ResourceAccount& account = *growing.account;
  const Holding& first = *growing.holdings.front();
  std::set<std::tuple<SiteId, const Call*, Role>> claims;
  for (const Holding* each : growing.holdings)
    claims.emplace(each->claim.origin.site, each->claim.origin.call, each->claim.role);
  const auto is_growing = [&](const Claim& claim) {
    return claims.contains({claim.origin.site, claim.origin.call, claim.role});
  };
  const auto count_when_grown = [&](const Holding& holding) {
    const Trend& trend = holding.trend;
    const std::int64_t then = first.trend.last_growth();
    const bool is_freed_since =
        holding.clock_rank == first.clock_rank && trend.last_growth() <= then && trend.first_fall() > then;
    const bool is_gone = is_growing(holding.claim) && 2 * holding.amount <= trend.most();
    return is_freed_since || is_gone ? trend.most() : holding.amount;
  };
  const std::vector<HolderEvidence> suspects = suspects_of(account, growing.owner, run, count_when_grown);
  std::vector<HolderEvidence> leaking;
  std::ranges::copy_if(suspects, std::back_inserter(leaking),
                       [&](const HolderEvidence& suspect) { return is_growing(suspect.holding.claim); });
  if (leaking.empty() || account.resource().level)
    leaking = {evidence_on(first, account.resource(), growing.owner, run)};

  Finding finding = finding_on(account, growing.owner, suspects, leaking.front());
  finding.severity = Severity::Warning;
  finding.kind = FindingKind::Leak;
  if (account.resource().level)
    describe_level(finding, first);
  else
    describe_growth(finding, leaking, account.limit(growing.owner));
  add_forecast(finding, growing, run);
  if (!run.finished) {
    finding.certainty = Certainty::Conditional;
    finding.notes.emplace_back("this assumes that the loop would have gone on in this way: its end was not seen");
  }
  return finding;
}

Holding holding_of_dropped(const Survivors& requests) {
  const ObjectRecord& oldest = *requests.front();
  Holding holding{{oldest.origin}, oldest.rank, oldest.rank};
  for (const ObjectRecord* request : requests) holding.trend.rise(request->made_at, ++holding.amount);
  return holding;
}

Finding dropped_requests_finding(const Survivors& requests, RunEvidence& run) {
  const Resource resource{"requests", "requests"};
  const HolderEvidence suspect = evidence_on(holding_of_dropped(requests), resource, requests.front()->rank, run);
  Finding finding{.severity = Severity::Warning,
                  .kind = FindingKind::Leak,
                  .resource = resource.name,
                  .unit = resource.unit,
                  .summary = suspect.holder.call + " leaves ever more requests uncompleted as the run goes on",
                  .rank = suspect.holding.rank,
                  .call = suspect.holder.call,
                  .call_index = requests.back()->call_index,
                  .site = suspect.holder.site,
                  .in_use = suspect.holder.count,
                  .holders = {suspect.holder},
                  .cause = explain_growth(suspect, resource.unit)};
  for (const Survivors& others : run.dropped_requests())
    if (others.front()->origin == requests.front()->origin) finding.ranks.push_back(others.front()->rank);
  finding.remedies = leak_remedies({suspect}, finding);
  finding.built_in_request_bytes = requests.back()->size;
  finding.notes.emplace_back("this library takes nothing from its pool of requests for these, so there is no forecast");
  return finding;
}

bool names_line(const std::vector<Finding>& findings, const std::string& call, const Site& site) {
  const auto is_same = [&](const Site& other) { return is_known(site) && have_same_user_lines(site, other); };
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    if (finding.cause && finding.cause->cause == Cause::Overflow) return false;
    return is_same(finding.site) || (finding.call == call && finding.site == site) ||
           std::ranges::any_of(finding.remedies,
                               [&](const Remedy& remedy) { return remedy.site && is_same(*remedy.site); });
  });
}

} // namespace headroom
