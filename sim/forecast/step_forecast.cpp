#include "step_forecast.hpp"

#include "growing_messages.hpp"
#include "growth_by_steps.hpp"
#include "sim/core/diagnosis/phrases.hpp"
#include "sim/core/judging/judge.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/replay/files.hpp"
#include "sim/report/common/queries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::forecast {
namespace {

std::int64_t step_of(const Finding& finding) {
  return finding.forecast && finding.severity != Severity::Note ? finding.forecast->step.value_or(INT64_MAX)
                                                                : INT64_MAX;
}

/// The earliest failure within the target ends that run, so the others stay warnings.
void fail_at_first_limit(Verdict& verdict, std::int64_t target) {
  const auto first = std::ranges::min_element(verdict.findings, {}, step_of);
  if (first == verdict.findings.end() || step_of(*first) > target) return;
  first->severity = Severity::Failure;
  first->summary +=
      fmt::format(", and the run {} {} step {} of {}", first->kind == FindingKind::Deadlock ? "hangs" : "dies",
                  first->forecast->exact_step == true ? "in" : "near", grouped(step_of(*first)), grouped(target));
  std::rotate(verdict.findings.begin(), first, first + 1);
  verdict.outcome = Outcome::Limit;
}

/// Gives the failures that a recording itself has met their steps.
void add_steps(Report& report, const Recording& recording, const StepClock& clock, StackTable& stacks) {
  std::vector<std::pair<Finding*, std::int64_t>> failures; // With the calls of its function that are still to come.
  for (Verdict& verdict : report.verdicts)
    for (Finding& finding : verdict.findings)
      if (finding.severity == Severity::Failure && !finding.forecast)
        failures.emplace_back(&finding, finding.call_index);
  each_call(recording, stacks, [&](const Event& event, StackId /*stack*/, std::int64_t call) {
    for (auto& [finding, to_come] : failures) {
      if (finding->rank != event.rank || finding->call != event.call->name || --to_come != 0) continue;
      const StepLoop* loop = clock.loop_at(event.rank, call);
      if (loop == nullptr) continue;
      const std::int64_t step = loop->step_of(call);
      const double times = times_as_long(step, recording.steps);
      finding->summary += fmt::format(", in step {}", grouped(step));
      finding->forecast = {finding->call, finding->call_index, finding->rank, finding->site, true, call, times, step,
                           true};
    }
  });
}

} // namespace

StepForecast::StepForecast(std::int64_t target, std::vector<Profile> profiles, replay::MachineOverrides machine)
    : target_(target), profiles_(std::move(profiles)), machine_(std::move(machine)) {}

Report StepForecast::judge(const Recording& recording, bool forecasts) {
  const CallCounts& counts = runs_.emplace_back(recording, stacks_);
  if (counts.ranks.size() != runs_.front().ranks.size())
    throw UserError(fmt::format("'{}' has {} ranks and '{}' has {}; the recordings may differ only in their steps",
                                runs_.front().recording.trace.string(), runs_.front().ranks.size(),
                                recording.trace.string(), counts.ranks.size()));
  std::optional<StepClock> known_clock;
  const auto clock = [&]() -> const StepClock& {
    return known_clock ? *known_clock : known_clock.emplace(runs_, stacks_);
  };
  const auto events = replay::open_trace(recording.trace);
  StacksBySite stacks(stacks_, [&](SiteId site) { return events->contents().sites.at(site); });
  const bool has_lengthened = runs_.size() < 2 || counts.calls > runs_.end()[-2].calls || recording.steps == target_;
  wanted_steps_ = 0;
  Report report =
      replay::replay(*events, profiles_, machine_, {}, [&](Verdict& verdict, Judge& judge, const ProfileState& state) {
        if (verdict.outcome != Outcome::Ok) return;
        UseByLength& uses = uses_[verdict.profile];
        uses.add(recording.steps, state.accounts, *judge.evidence(), stacks);
        if (forecasts && !has_lengthened)
          verdict.unjudged.push_back({"all", fmt::format("the run of {} steps made no more MPI calls than the one of "
                                                         "{}, so that is not the program's length, or it stops early",
                                                         recording.steps, runs_.end()[-2].recording.steps)});
        else if (forecasts && uses.runs() > 1)
          wanted_steps_ = std::max(wanted_steps_, forecast_growth(verdict, {recording.steps, target_, state.accounts,
                                                                            *judge.evidence(), stacks, uses, clock}));
        else if (forecasts && recording.steps < target_)
          verdict.unjudged.push_back({"all", "a forecast needs two runs that finish"});
      });
  for (Verdict& verdict : report.verdicts)
    for (ResourceUse& use : verdict.resources) {
      std::vector<std::int64_t>& peaks = peaks_[{verdict.profile, use.resource}];
      peaks.resize(runs_.size());
      peaks.back() = use.peak;
      if (verdict.ending.type == Ending::Type::Finished && !first_limit_.contains(verdict.profile))
        use.peaks_by_steps = peaks;
    }
  if (report::has_outcome(report, Outcome::Limit)) add_steps(report, recording, clock(), stacks_);
  return report;
}

void StepForecast::add_shorter(const Recording& recording) {
  for (Verdict& verdict : judge(recording, false).verdicts)
    if (verdict.outcome == Outcome::Limit) first_limit_.try_emplace(verdict.profile, std::move(verdict));
}

Report StepForecast::conclude_with(const Recording& longest) {
  Report report = judge(longest, true);
  const bool have_all_finished = std::ranges::all_of(runs_, &CallCounts::finished);
  if (runs_.size() > 1 && have_all_finished && longest.steps < target_ && report::has_outcome(report, Outcome::Ok))
    wanted_steps_ =
        std::max(wanted_steps_, forecast_growing_messages(report, runs_, target_, stacks_, profiles_, machine_));
  for (Verdict& verdict : report.verdicts) {
    if (const auto shorter = first_limit_.find(verdict.profile);
        shorter != first_limit_.end() && verdict.outcome != Outcome::Limit)
      verdict = shorter->second;
    if (verdict.outcome == Outcome::Ok && longest.steps < target_) fail_at_first_limit(verdict, target_);
  }
  report.target_steps = target_;
  for (const CallCounts& run : runs_) report.tried_steps.push_back(run.recording.steps);
  return report;
}

} // namespace headroom::forecast
