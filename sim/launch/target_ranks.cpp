#include "target_ranks.hpp"

#include "sim/core/support/grid.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/forecast/ranks/rank_forecast.hpp"
#include "sim/report/common/queries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace headroom::launch {
namespace {

using forecast::WantedRun;

/// Squares, cubes, powers of two and counts with uneven grids, so that no two laws agree on all. Below 4 ranks,
/// neighbours and trees are special cases.
constexpr std::array kFirstCounts{4, 8, 9, 12, 16, 27, 32, 36, 64};
/// 11 by 2 by 2. For a target with such a grid, since use that follows its long side looks level on the others.
constexpr int kCountWithALongGrid = 44;
/// For a program that takes only some counts.
constexpr std::array kFurtherCounts{25, 49, 24, 48, 128, 125, 216, 256, 2, 3, 1};
constexpr std::size_t kCountsWanted = 5;

// A further run is cheap if it stays within all of these.
constexpr int kWidestRun = 4096;
constexpr int kWidestRealRun = 32; ///< Each of its ranks is a process that spins while it waits.
constexpr int kMostRanksInAll = 3 * kWidestRun;
constexpr std::size_t kMostFurtherRuns = 24;
constexpr double kMostCallsOfARun = 4e6;
constexpr process::Seconds kMostTimeOfARun{60};

/// The small runs choose their own hosts, so a platform's caps are taken from the run that had it.
forecast::RankTarget target_of(const Report& report, int ranks, const platform::MachineSpec& machine) {
  forecast::RankTarget target{ranks, machine.node.ranks.value_or(platform::kDefaultRanksPerNode), machine.node,
                              report.target_steps};
  for (const auto& [resource, cap] :
       {std::pair{"node-memory", &target.node.memory}, {"shared-memory", &target.node.shared_memory}})
    if (const ResourceUse* use = report::use_of(report.verdicts.front(), resource);
        !machine.platform.empty() && !*cap && use != nullptr)
      *cap = {.value = use->limit, .known = true, .evidence = "the platform"};
  return target;
}

class RankRuns {
 public:
  RankRuns(const Report& report, forecast::RankTarget target, Launcher& launcher, const std::vector<Profile>& profiles)
      : forecast(target, profiles), target_(std::move(target)), launcher_(launcher), profiles_(profiles) {
    if (report.target_steps)
      lengths_.assign(report.tried_steps.begin(),
                      report.tried_steps.begin() + std::min<std::ptrdiff_t>(std::ssize(report.tried_steps), 2));
  }

  [[nodiscard]] std::int64_t longest() const { return lengths_.back(); }
  [[nodiscard]] bool is_cut() const { return cut_ || launcher_.interrupted(); }

  void sample(int ranks) {
    if (ranks > std::min(target_.ranks, widest_run()) || is_cut() || !tried_.insert({ranks, true}).second) return;
    for (const std::int64_t steps : lengths_)
      if (!sample(ranks, steps)) {
        if (!is_cut()) refused.push_back(ranks);
        return;
      }
    accepted.push_back(ranks);
  }

  void sample_all(std::span<const int> counts) {
    std::vector<RunOrder> orders;
    for (const int ranks : counts)
      for (const std::int64_t steps : lengths_)
        if (ranks <= target_.ranks)
          orders.insert(orders.begin(),
                        order_of(ranks, target_.per_node, profiles_, recording_of(ranks, target_.per_node, steps)));
    launcher_.launch_ahead(orders);
    for (const int ranks : counts) sample(ranks);
  }

  /// Makes the first cheap run that a verdict wants, those of current libraries first. False if there is none.
  bool run_wanted(const Report& report, const std::map<std::string, std::vector<WantedRun>>& wanted) {
    for (const Verdict* verdict : report::in_reading_order(report)) {
      const auto own = wanted.find(verdict->profile);
      if (own == wanted.end()) continue;
      const auto run = std::ranges::find_if(
          own->second, [&](const WantedRun& each) { return is_worth_making(each, verdict->profile); });
      if (run == own->second.end()) continue;
      further_ranks_ += run->ranks;
      ++further_runs_;
      run->is_for_laws ? sample(run->ranks) : confirm(*run, wanted);
      return !is_cut();
    }
    return false;
  }

  forecast::RankForecast forecast;
  std::vector<int> accepted;
  std::vector<int> refused;
  std::string refusal; ///< The error of the last run that headroom refused.

 private:
  [[nodiscard]] int widest_run() const { return launcher_.is_recording() ? kWidestRealRun : kWidestRun; }

  /// A short run says nothing of a failure that also takes the target's steps.
  bool is_worth_making(const WantedRun& run, const std::string& profile) {
    if (tried_.contains({run.ranks, true}) ||
        (!run.is_for_laws && (target_.steps || judged_.contains({run.ranks, profile}))))
      return false;
    return run.ranks <= widest_run() && further_ranks_ + run.ranks <= kMostRanksInAll &&
           further_runs_ < kMostFurtherRuns && forecast.calls_at(run.ranks) <= kMostCallsOfARun &&
           time_per_rank_ * run.ranks <= kMostTimeOfARun;
  }

  [[nodiscard]] RunOrder order_of(int ranks, int per_node, const std::vector<Profile>& profiles,
                                  const forecast::Recording& recording) const {
    platform::JobLayout layout{ranks, {.node = target_.node}};
    layout.machine.node.ranks = per_node;
    return {layout, profiles, LaunchMode::Observe, ShortRun{recording.steps, recording.trace}};
  }

  /// Empty unless the program got to its end, or to a limit.
  std::optional<Report> launch(int ranks, int per_node, const std::vector<Profile>& profiles,
                               const forecast::Recording& recording) {
    try {
      Report report = launcher_.launch(order_of(ranks, per_node, profiles, recording));
      time_per_rank_ = launcher_.last_duration() / ranks;
      cut_ = report::has_outcome(report, Outcome::Incomplete);
      if (!cut_ && !report::has_outcome(report, Outcome::ProgramFailed)) return report;
    } catch (const UserError& error) {
      refusal = error.what();
    }
    return std::nullopt;
  }

  [[nodiscard]] forecast::Recording recording_of(int ranks, int per_node, std::int64_t steps) const {
    return {launcher_.scratch() / fmt::format("{}-ranks-{}-{}.hrt", ranks, per_node, steps), steps};
  }

  bool sample(int ranks, std::int64_t steps) {
    const forecast::Recording recording = recording_of(ranks, target_.per_node, steps);
    const std::optional<Report> direct = launch(ranks, target_.per_node, profiles_, recording);
    if (!direct) return false;
    if (launcher_.is_recording()) {
      forecast.add_recording(recording);
      return true;
    }
    forecast.add_direct(*direct);
    const bool splits_by_node = forecast.add_sizes(recording, ranks);
    for (const int per_node : forecast.placements()) {
      const bool needs_own_run = splits_by_node && per_node != target_.per_node && per_node < ranks;
      const forecast::Recording own = needs_own_run ? recording_of(ranks, per_node, steps) : recording;
      if (!needs_own_run || launch(ranks, per_node, profiles_, own)) forecast.add_sample(own, per_node);
    }
    return true;
  }

  /// Under the profiles that want this run. If one passes that was to fail, the laws learn of it.
  void confirm(const WantedRun& run, const std::map<std::string, std::vector<WantedRun>>& wanted) {
    std::vector<Profile> profiles;
    for (const Profile& profile : profiles_)
      if (wanted.contains(profile.name) && std::ranges::count(wanted.at(profile.name), run) > 0) {
        profiles.push_back(profile);
        judged_.insert({run.ranks, profile.name});
      }
    const bool was_cut = cut_;
    if (const std::optional<Report> direct = launch(run.ranks, target_.per_node, profiles, {}))
      forecast.add_direct(*direct);
    else if (!is_cut())
      refused.push_back(run.ranks);
    if (cut_ && !was_cut) refusal = fmt::format("the run on {} ranks was stopped before its end", run.ranks);
  }

  forecast::RankTarget target_;
  Launcher& launcher_;
  const std::vector<Profile>& profiles_;
  std::vector<std::int64_t> lengths_{0};
  std::set<WantedRun> tried_;
  std::set<std::pair<int, std::string>> judged_;
  int further_ranks_ = 0;
  std::size_t further_runs_ = 0;
  process::Seconds time_per_rank_{0};
  bool cut_ = false;
};

void sample_first_counts(RankRuns& runs, int given, int target) {
  runs.sample_all(kFirstCounts);
  if (target <= kFirstCounts.back()) runs.sample(target);
  if (even_grid(target, 3).front() > 2 * std::cbrt(target)) runs.sample(kCountWithALongGrid);
  const auto sample_if_short = [&](int ranks) {
    if (runs.accepted.size() < kCountsWanted && (!runs.refused.empty() || ranks < kFirstCounts.front()))
      runs.sample(ranks);
  };
  for (int ranks = given; ranks <= std::max(given, 128); ranks *= 2) sample_if_short(ranks);
  for (const int ranks : kFurtherCounts) sample_if_short(ranks);
}

} // namespace

void forecast_over_ranks(Report& report, int target, Launcher& launcher, const platform::JobLayout& layout,
                         const std::vector<Profile>& profiles) {
  if (report::has_outcome(report, Outcome::Incomplete) || report::has_outcome(report, Outcome::ProgramFailed)) {
    report.notes.push_back(
        fmt::format("there is no forecast for {} ranks, since this run did not get to its end", target));
    return;
  }
  if (!report.launches.empty()) throw UserError("--target-ranks takes a program, not a script with several launches");
  RankRuns runs(report, target_of(report, target, layout.machine), launcher, profiles);
  sample_first_counts(runs, report.ranks, target);
  if (runs.accepted.empty() || (runs.accepted.size() < 2 && runs.accepted.front() != target)) {
    const std::string why = runs.is_cut()
                                ? "a small run was stopped before its end"
                                : "the program must finish at two small rank counts or more. If its arguments depend "
                                  "on the count, put {ranks} in them, or record each count and replay those";
    for (Verdict& verdict : report.verdicts)
      leave_unjudged(verdict.unjudged, {"all", fmt::format("there is no forecast for {} ranks: {}", target, why)});
  } else {
    const forecast::CountFamily counts = forecast::CountFamily::of(runs.accepted, runs.refused);
    const Report small = report;
    while (runs.run_wanted(small, runs.forecast.conclude(report = small, counts))) {
    }
  }
  if (report.target_steps)
    report.notes.push_back(fmt::format("the peaks by rank count are those of runs of {} steps", runs.longest()));
  std::ranges::sort(runs.refused);
  if (!runs.refused.empty())
    report.notes.push_back(
        fmt::format("the forecast for {} ranks leaves out the rank counts at which the program itself failed: {}",
                    target, fmt::join(runs.refused, ", ")));
  if (!runs.refusal.empty()) report.notes.push_back("a run for the forecast gave no verdict: " + runs.refusal);
}

} // namespace headroom::launch
