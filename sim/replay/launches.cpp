#include "launches.hpp"

#include <fmt/core.h>

namespace headroom::replay {
namespace {

Report report_on_lost_launch(const std::vector<Profile>& profiles) {
  Report report;
  for (const Profile& profile : profiles)
    report.verdicts.push_back({.profile = profile.name,
                               .title = profile.title,
                               .current = profile.current,
                               .outcome = Outcome::Incomplete,
                               .ending = {Ending::Type::Cut, "the trace is cut short before this launch"},
                               .unjudged = {{"all", "the trace lacks this launch"}}});
  return report;
}

} // namespace

Report replay_launches(const Launches& launches, const std::vector<Profile>& profiles, const MachineOverrides& changes,
                       const ObserversOf& observers_of) {
  auto events = launches.open(1);
  const int count = events->contents().launches;
  Report all =
      replay(*events, profiles, changes, observers_of ? observers_of(events->contents()) : std::vector<RunObserver*>{});
  if (count == 1) return all;
  const auto add = [&](Report one, int launch) {
    all.launches.push_back({one.command, one.ranks, one.nodes});
    for (Verdict& verdict : one.verdicts) verdict.launch = launch;
    std::ranges::move(one.verdicts, std::back_inserter(all.verdicts));
    for (const std::string& note : one.notes) all.notes.push_back(fmt::format("launch {}: {}", launch, note));
  };
  add(std::exchange(all, {all.mode, all.command, all.ranks, all.nodes}), 1);
  for (int launch = 2; launch <= count; ++launch) {
    events = launches.open(launch);
    add(events ? replay(*events, profiles, changes) : report_on_lost_launch(profiles), launch);
  }
  return all;
}

} // namespace headroom::replay
