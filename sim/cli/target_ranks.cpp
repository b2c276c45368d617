#include "target_ranks.hpp"

#include "sim/core/diagnosis/scaling.hpp"
#include "sim/core/support/user_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace headroom::cli {
namespace {

constexpr std::size_t kCountsWanted = 5;
constexpr std::size_t kCountsNeeded = 2;

/// The counts to try, best first. Programs often take only powers of two, squares, cubes or multiples of
/// the count that the user gave. Below 4 ranks, neighbours and trees are special cases.
std::vector<int> candidates(int given, int target) {
  std::vector<int> counts{4, 8, 16, 32, 64};
  for (int count = given; count <= 128; count *= 2) counts.push_back(count);
  counts.insert(counts.end(), {9, 25, 36, 49, 27, 125, 128, 216, 256, 2, 3, 1});
  std::vector<int> distinct;
  for (const int count : counts)
    if (count <= std::max(target, given) && std::find(distinct.begin(), distinct.end(), count) == distinct.end())
      distinct.push_back(count);
  return distinct;
}

bool any_outcome(const Report& report, Outcome outcome) {
  return std::any_of(report.verdicts.begin(), report.verdicts.end(),
                     [&](const Verdict& verdict) { return verdict.outcome == outcome; });
}

class Study {
 public:
  Study(Launcher& launcher, const Layout& layout, const std::vector<Profile>& profiles)
      : launcher_(launcher), machine_(layout.machine), profiles_(profiles) {
    // The small runs place their ranks in ways of their own.
    machine_.platform.clear();
    machine_.hostfile.clear();
  }

  /// False if the program did not get to its end.
  bool observe(int ranks, int per_node) {
    if (cut_ || launcher_.interrupted()) return false;
    machine_.ranks_per_node = per_node;
    Report report;
    try {
      report = launcher_.launch({ranks, machine_}, profiles_, Launcher::Mode::Observe);
    } catch (const UserError& error) {
      refusal = error.what();
      return false;
    }
    cut_ = any_outcome(report, Outcome::Incomplete);
    if (cut_ || any_outcome(report, Outcome::ProgramFailed)) return false;
    for (Verdict& verdict : report.verdicts) {
      std::vector<Observation>& observations = by_profile_[verdict.profile];
      observations.push_back({ranks, std::min(ranks, per_node), std::move(verdict)});
    }
    return true;
  }

  [[nodiscard]] bool cut() const { return cut_ || launcher_.interrupted(); }
  const std::vector<Observation>& of(const std::string& profile) { return by_profile_[profile]; }

  std::string refusal; ///< Why the last run that headroom could not do failed.

 private:
  Launcher& launcher_;
  MachineOptions machine_;
  const std::vector<Profile>& profiles_;
  std::map<std::string, std::vector<Observation>> by_profile_;
  bool cut_ = false;
};

} // namespace

void forecast_over_ranks(Report& report, int target, Launcher& launcher, const Layout& layout,
                         const std::vector<Profile>& profiles) {
  const int per_node = layout.machine.ranks_per_node.value_or(kDefaultRanksPerNode);
  Study study(launcher, layout, profiles);
  std::vector<int> accepted;
  std::vector<int> refused;
  for (const int count : candidates(report.ranks, target)) {
    if (accepted.size() == kCountsWanted || study.cut()) break;
    const bool finished = study.observe(count, per_node);
    if (!study.cut()) (finished ? accepted : refused).push_back(count);
  }
  if (!refused.empty())
    report.notes.push_back(fmt::format("The forecast for {} ranks leaves out the rank counts at which the program "
                                       "itself failed: {}.",
                                       target, fmt::join(refused, ", ")));
  if (!study.refusal.empty()) report.notes.push_back(fmt::format("A small run was refused: {}.", study.refusal));
  if (accepted.size() < kCountsNeeded) {
    report.notes.push_back(fmt::format("There is no forecast for {} ranks: {}.", target,
                                       study.cut() ? "a small run was stopped before its end"
                                                   : "the program must finish at two small rank counts or more"));
    return;
  }

  // The same counts again, spread over nodes, tell growth with the job from growth with the node.
  const int sparse = *std::min_element(accepted.begin(), accepted.end());
  if (target > per_node && sparse < per_node)
    for (const int count : accepted)
      if (count > sparse) study.observe(count, sparse);
  for (Verdict& verdict : report.verdicts)
    verdict.scaling = fit_scaling(study.of(verdict.profile), verdict, {target, per_node});
}

} // namespace headroom::cli
