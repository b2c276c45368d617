#include "profile_forecast.hpp"

#include "sim/core/diagnosis/phrases.hpp"
#include "sim/core/diagnosis/remedies.hpp"
#include "sim/core/judging/judge.hpp"
#include "sim/report/common/queries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::forecast {
namespace {

using Outlook = ResourceForecast::Outlook;

constexpr int kWidestModelMachine = 1024;   ///< No model has a threshold in ranks beyond this.
constexpr int kWidestRunForOneCount = 2000; ///< Above it, a run to rule out one count is not worth its time.
constexpr int kWidestRunBeforeTarget = 256;
constexpr double kRefutingFactor = 1.25; ///< A law that misses a wider run by so much is not believed.

/// As much of the target's machine as the models need to state their limits.
Machine machine_of(const RankTarget& target) {
  Machine machine;
  const int ranks =
      std::min(target.ranks, std::max(target.has_network() ? 2 * target.per_node : 0, kWidestModelMachine));
  for (Rank rank = 0; rank < ranks; ++rank) machine.node_of.push_back(rank / target.per_node);
  machine.nodes.resize(static_cast<std::size_t>(machine.node_of.back()) + 1, {"", {.known = true}, {.known = true}});
  target.node.apply_to(machine);
  return machine;
}

class ProfileForecast {
 public:
  ProfileForecast(Verdict& verdict, const Profile& profile, const ProfileRuns& runs, const SizeOutlook& sizes,
                  const ForecastBasis& basis)
      : verdict_(verdict), runs_(runs), sizes_(sizes), basis_(basis), target_(basis.target) {
    find_bounds();
    if (!has_samples()) return;
    const Machine machine = machine_of(target_);
    const Judge models(
        profile, machine, [](SiteId) { return Site{}; }, false);
    for (const ResourceAccount& account : models.accounts().all())
      if (ResourceForecast forecast(account, runs.samples, target_, basis.fits); forecast.is_used())
        resources_.push_back(std::move(forecast));
    if (failed_ && spares_target(*failed_)) failed_.reset();
  }

  std::vector<WantedRun> conclude() {
    add_table();
    verdict_.timings = Timings::Observed;
    const Finding* failure = report::first_failure(verdict_);
    const bool fails_by_steps = target_.steps && failure != nullptr && failure->kind == FindingKind::Leak;
    if (verdict_.outcome == Outcome::Limit && !(fails_by_steps && first_by_laws(true))) {
      if (failure != nullptr) mark_row(failure->resource, failed_.value_or(basis_.measured_ranks.front()));
    } else if (failed_ && !(target_.steps && first_by_laws(true))) { // A longer run fails on fewer ranks.
      conclude_from_failed_run();
    } else if (passed_ == target_.ranks && !target_.steps) {
      add_doubts_of(runs_.direct.at(passed_).unjudged);
    } else {
      conclude_from_laws();
    }
    return wanted_;
  }

 private:
  /// A count that fails below one that passes says nothing of the target.
  void find_bounds() {
    for (const auto& [ranks, direct] : runs_.direct) {
      if (ranks > target_.ranks) break;
      if (direct.outcome == Outcome::Ok) {
        passed_ = ranks;
        failed_.reset();
      } else if (direct.outcome == Outcome::Limit && !failed_) {
        failed_ = ranks;
      }
    }
  }

  /// As at a prime count with a grid: the laws foresee that this count needs more than the target, which fits.
  [[nodiscard]] bool spares_target(int failed) const {
    const Finding* failure = report::first_failure(runs_.direct.at(failed));
    return failure != nullptr && std::ranges::any_of(resources_, [&](const ResourceForecast& forecast) {
             return forecast.resource().name == failure->resource && forecast.outlook() == Outlook::Fits &&
                    forecast.at({failed}).low > forecast.at({target_.ranks}).high;
           });
  }

  [[nodiscard]] bool has_samples() const {
    const auto has_two_runs = [](const auto& on_nodes) { return on_nodes.second.size() >= 2; };
    return !runs_.samples.empty() && std::ranges::all_of(runs_.samples.rbegin()->second, has_two_runs);
  }

  [[nodiscard]] std::int64_t peak_in_run(int ranks, const ResourceForecast& forecast) const {
    const auto direct = runs_.direct.find(ranks);
    const ResourceUse* use =
        direct != runs_.direct.end() ? report::use_of(direct->second, forecast.resource().name) : nullptr;
    return use != nullptr ? use->peak : 0;
  }

  void add_table() {
    Scaling& scaling = verdict_.scaling.emplace(Scaling{target_.ranks, basis_.measured_ranks});
    for (const ResourceForecast& forecast : resources_) {
      Growth& row = scaling.resources.emplace_back(forecast.growth());
      for (const int ranks : basis_.measured_ranks) row.peaks.push_back(peak_in_run(ranks, forecast));
      if (passed_ == target_.ranks && !target_.steps)
        row.range = {row.predicted = peak_in_run(passed_, forecast), row.predicted};
      else if (is_sure_to_fail(forecast))
        row.fails_from = first_failing(forecast);
    }
  }

  [[nodiscard]] bool is_sure_to_fail(const ResourceForecast& forecast) const {
    return forecast.outlook() == Outlook::Fails && !basis_.has_other_nodes && !is_refuted(forecast);
  }

  /// By the widest run that has passed.
  [[nodiscard]] bool is_refuted(const ResourceForecast& forecast) const {
    if (passed_ == 0) return false;
    // Several nodes of the target's size show what small ones cannot: whether all ranks of a node take part.
    const Range expected = forecast.at({passed_});
    return kRefutingFactor * static_cast<double>(peak_in_run(passed_, forecast)) <
           (passed_ > target_.per_node ? expected.best : expected.low);
  }

  /// A short run that passes does not speak for one of the target's steps.
  [[nodiscard]] std::optional<int> first_failing(const ResourceForecast& forecast) const {
    const int safe = target_.steps ? basis_.measured_ranks.front() - 1 : passed_;
    return forecast.first_failing(needs_network(forecast) ? std::max(safe, target_.per_node) : safe, basis_.counts);
  }

  /// The laws are of several nodes, and do not hold for a job on one if that has not used the resource at all.
  [[nodiscard]] bool needs_network(const ResourceForecast& forecast) const {
    if (!target_.has_network() || passed_ == 0 || passed_ > target_.per_node) return false;
    return peak_in_run(passed_, forecast) == 0 && forecast.at({passed_}).best >= 1;
  }

  void mark_row(const std::string& resource, int ranks) {
    std::vector<Growth>& rows = verdict_.scaling->resources;
    if (const auto row = std::ranges::find(rows, resource, &Growth::resource); row != rows.end())
      row->fails_from = ranks;
  }

  /// The first count that the laws take to fail, with its resource; that is null for a hang of growing messages.
  [[nodiscard]] std::optional<std::pair<int, const ResourceForecast*>> first_by_laws(bool only_if_sure) const {
    std::optional<std::pair<int, const ResourceForecast*>> first;
    if (sizes_.hang && (sizes_.is_sure || !only_if_sure) && hang_count() > passed_) first = {hang_count(), nullptr};
    for (const ResourceForecast& forecast : resources_) {
      if (only_if_sure && !is_sure_to_fail(forecast)) continue;
      if (const auto count = first_failing(forecast); count && (!first || *count < first->first))
        first = {*count, &forecast};
    }
    return first;
  }

  [[nodiscard]] int hang_count() const { return static_cast<int>(sizes_.hang->forecast->ranks.value_or(0)); }

  /// The finding is what kills the target. It must not suggest that every smaller count is safe.
  void note_uneven_counts(Finding& finding, int first) {
    if (const std::optional<Finding>& hang = sizes_.uneven_hang; hang && hang->forecast->ranks < first) {
      const auto count = static_cast<int>(hang->forecast->ranks.value_or(0));
      mark_row(hang->resource, count);
      finding.notes.push_back(fmt::format("smaller counts with few factors fail too, first {} ranks: {} at {} hangs",
                                          grouped(count), hang->call, place(hang->site)));
    }
    for (const ResourceForecast& forecast : resources_) {
      const std::optional<int> count =
          forecast.first_uneven_failing(basis_.measured_ranks.back(), first, basis_.counts);
      if (!count || basis_.has_other_nodes || is_refuted(forecast)) continue;
      mark_row(forecast.resource().name, *count);
      const Finding earlier = forecast.finding(*count, basis_.places);
      finding.notes.push_back(fmt::format("smaller counts with few factors fail too, first {} ranks: {} runs out of {}",
                                          grouped(*count), line_of(earlier.holders.front()), earlier.resource));
    }
  }

  void fail_with(Finding finding) {
    const auto first = static_cast<int>(finding.forecast->ranks.value_or(0));
    if (finding.kind != FindingKind::Deadlock) mark_row(finding.resource, first);
    note_uneven_counts(finding, first);
    // The forecast over steps knows better why the line grows, and how to mend it.
    const auto is_its_leak = [&](const Finding& other) {
      return other.kind == FindingKind::Leak && other.resource == finding.resource;
    };
    if (const auto leak = std::ranges::find_if(verdict_.findings, is_its_leak);
        finding.forecast->step && leak != verdict_.findings.end()) {
      finding.kind = leak->kind;
      finding.cause = leak->cause;
      // Its figures are those of the small run.
      for (Remedy remedy : leak->remedies)
        if (remedy.type == Remedy::Type::Change) {
          if (remedy.peak_after) remedy.text.resize(std::min(remedy.text.rfind(" ("), remedy.text.size()));
          remedy.peak_after.reset();
          finding.remedies.front() = std::move(remedy);
          break;
        }
      verdict_.findings.erase(leak);
    }
    for (Finding& later : verdict_.findings) later.severity = std::max(later.severity, Severity::Warning);
    verdict_.outcome = Outcome::Limit;
    verdict_.findings.insert(verdict_.findings.begin(), std::move(finding));
  }

  [[nodiscard]] bool is_exact(const ResourceForecast* forecast) const {
    if (forecast == nullptr) return true;
    const Range use = forecast->at({target_.ranks});
    return whole(use.low) == whole(use.high);
  }

  /// A setting that is enough for the first failing count is not enough for the target.
  void advise_for_target(Finding& finding) const {
    if (failed_ == target_.ranks) return;
    const auto is_setting = [](const Remedy& remedy) { return remedy.type == Remedy::Type::Setting; };
    std::erase_if(finding.remedies, is_setting);
    std::vector<Remedy> at_target =
        finding.kind == FindingKind::Deadlock && sizes_.hang ? sizes_.hang->remedies : std::vector<Remedy>{};
    for (const ResourceForecast& forecast : resources_)
      if (forecast.resource().name == finding.resource && forecast.outlook() == Outlook::Fails)
        at_target = forecast.finding(target_.ranks, basis_.places).remedies;
    std::ranges::copy_if(at_target, std::back_inserter(finding.remedies), is_setting);
  }

  /// The laws say where to look between the count that passes and the one that fails. If they were wrong, it is halved.
  void conclude_from_failed_run() {
    const Verdict& direct = runs_.direct.at(*failed_);
    const Finding* failure = report::first_failure(direct);
    if (failure == nullptr) return;
    // Unless the laws agree, this count may be one with few factors that needs more than the target.
    if (*failed_ != target_.ranks && !first_by_laws(true)) wanted_.push_back({target_.ranks});
    const auto estimate = first_by_laws(false);
    const int next_count = basis_.counts.next(passed_ + 1);
    // Laws that take the very next count to fail may have been wrong about the one that passed.
    const bool is_believed = estimate && (estimate->first > next_count || estimate->first == *failed_);
    const int by_laws = is_believed ? estimate->first : INT32_MAX;
    if (by_laws < *failed_) {
      wanted_.push_back({by_laws});
    } else if (by_laws == *failed_) {
      const int below = basis_.counts.next(*failed_ - (*failed_ <= kWidestRunForOneCount ? 1 : *failed_ / 32));
      if (passed_ < below && below < *failed_ && (*failed_ <= kWidestRunForOneCount || !is_exact(estimate->second)))
        wanted_.push_back({below});
    } else if (passed_ > 0 && next_count < *failed_ &&
               (*failed_ <= kWidestRunForOneCount || *failed_ - passed_ > *failed_ / 50)) {
      const int middle = basis_.counts.next(passed_ + (*failed_ - passed_) / 2);
      wanted_.push_back({middle < *failed_ ? middle : next_count});
    }

    Finding finding = *failure;
    const int first = std::min(by_laws, *failed_);
    advise_for_target(finding);
    set_first_count(finding, first);
    finding.forecast->exact = first == *failed_;
    finding.notes.push_back(
        first == *failed_ ? fmt::format("this is confirmed by a run on {} ranks", grouped(first))
                          : fmt::format("these figures are of a run on {} ranks, which fails too", grouped(*failed_)));
    if (by_laws > *failed_ && next_count < *failed_ && passed_ > 0)
      finding.notes.push_back(fmt::format("{} ranks pass, and the counts in between were not tried", grouped(passed_)));
    verdict_.confirmed = verdict_.confirmed || (first == *failed_ && direct.could_differ.empty());
    fail_with(std::move(finding));
  }

  void conclude_from_laws() {
    if (passed_ > 0) add_doubts_of(runs_.direct.at(passed_).unjudged);
    for (const auto& [per_node, by_ranks] : has_samples() ? runs_.samples.rbegin()->second : Samples{})
      add_doubts_of(by_ranks.rbegin()->second.unjudged);
    if (const auto first = first_by_laws(true)) {
      // Where the run at the first count has passed after all, the next one leaves a wider step.
      const bool was_too_early = passed_ > basis_.measured_ranks.back();
      wanted_.push_back(
          {was_too_early ? std::min(std::max(first->first, basis_.counts.next(passed_ + passed_ / 16)), target_.ranks)
                         : first->first});
      if (runs_.direct.contains(wanted_.back().ranks)) wanted_.push_back({target_.ranks}); // It died of something else.
      return fail_with(first->second != nullptr ? first->second->finding(first->first, basis_.places) : *sizes_.hang);
    }
    add_doubts_of(sizes_.unjudged);
    for (const ResourceForecast& forecast : resources_) add_doubt_of(forecast);
    if (sizes_.hang)
      leave_unsure(sizes_.hang->resource,
                   fmt::format("the messages of {} at {} grow, and may hang the job from {} ranks", sizes_.hang->call,
                               place(sizes_.hang->site), grouped(hang_count())));
    if (const auto& failure = runs_.failure_on_small_nodes; failure && (!has_samples() || failure->first >= passed_)) {
      wanted_.insert(wanted_.begin(),
                     {std::min(basis_.counts.next(std::max(2 * target_.per_node, passed_ + 1)), target_.ranks)});
      leave_unsure(failure->second.resource, fmt::format("with few ranks on each node, {} at {}",
                                                         failure->second.summary, place(failure->second.site)));
    } else if (!has_samples()) {
      leave_unsure("all", "a forecast needs two rank counts at which the program finishes");
    }
    if (wanted_.empty() && std::ranges::any_of(resources_, is_close_call))
      want_wider_runs(2 * basis_.measured_ranks.back());
  }

  void add_doubt_of(const ResourceForecast& forecast) {
    const Outlook outlook = forecast.outlook();
    if (outlook == Outlook::UnknownLimit)
      leave_unjudged(verdict_.unjudged, {forecast.resource().name, forecast.doubt(basis_.places)});
    if (outlook == Outlook::Unsure) leave_unsure(forecast.resource().name, forecast.doubt(basis_.places));
    if (outlook != Outlook::Fails) return;
    if (!is_refuted(forecast))
      return leave_unsure(forecast.resource().name,
                          forecast.doubt(basis_.places) + ", unless that grows only with the ranks of a node");
    wanted_.insert(wanted_.begin(), {passed_, true});
    leave_unsure(forecast.resource().name,
                 fmt::format("its use on {} ranks does not follow the law of the smaller runs", grouped(passed_)));
  }

  void add_doubts_of(const std::vector<Unjudged>& doubts) {
    for (const Unjudged& doubt : doubts) leave_unjudged(verdict_.unjudged, doubt);
  }

  /// The range has only the laws that are known here, so a pass that rests on rough ones is worth a cheap check.
  static bool is_close_call(const ResourceForecast& forecast) {
    const Growth row = forecast.growth();
    return row.limit && row.range.front() < row.range.back() && row.range.back() > *row.limit / 2;
  }

  void leave_unsure(const std::string& resource, const std::string& why) {
    leave_unjudged(verdict_.unjudged,
                   {resource, fmt::format("{}; a run with -n {} would settle it", why, target_.ranks)});
    want_wider_runs(2 * basis_.measured_ranks.back() - 1);
  }

  /// A few wider runs may tell the laws apart. If not, only the target itself can.
  void want_wider_runs(int least) {
    const int wider = basis_.counts.next(least);
    if (wider <= kWidestRunBeforeTarget && wider < target_.ranks) wanted_.push_back({wider, true});
    wanted_.push_back({target_.ranks});
  }

  Verdict& verdict_;
  const ProfileRuns& runs_;
  const SizeOutlook& sizes_;
  const ForecastBasis& basis_;
  const RankTarget& target_;
  std::vector<ResourceForecast> resources_;
  int passed_ = 0;            ///< The widest run that has passed.
  std::optional<int> failed_; ///< The narrowest above it that has failed.
  std::vector<WantedRun> wanted_;
};

} // namespace

std::vector<WantedRun> forecast_profile(Verdict& verdict, const Profile& profile, const ProfileRuns& runs,
                                        const SizeOutlook& sizes, const ForecastBasis& basis) {
  return ProfileForecast(verdict, profile, runs, sizes, basis).conclude();
}

} // namespace headroom::forecast
