#include "faults.hpp"

#include "wording.hpp"

#include <algorithm>
#include <set>

namespace headroom::report {
namespace {

std::set<std::string> lines_to_change(const Finding& finding) {
  std::set<std::string> lines;
  for (const Remedy& remedy : finding.remedies)
    if (remedy.site) lines.insert(place(*remedy.site));
  if (lines.empty())
    lines.insert(place(has_holders_to_show(finding) ? finding.holders.front().site : blamed_site(finding)));
  return lines;
}

/// A line that holds too much looks like live demand under a library that stops it early, and like a leak under others.
Cause kind_of_change(const Finding& finding) {
  const Cause cause = finding.cause ? finding.cause->cause : Cause::ProgramError;
  return cause == Cause::OutrunReceiver || cause == Cause::Leak ? Cause::LiveDemand : cause;
}

bool is_mended_with(const Finding& finding, const Finding& first) {
  if (finding.severity == Severity::Note && finding.resource == first.resource && finding.call == first.call &&
      place(finding.site) == place(first.site))
    return true;
  // Completing a send's requests does not hold its sender back.
  const auto is_leak_and_risk = [](const Finding& a, const Finding& b) {
    return a.kind == FindingKind::Leak && b.kind == FindingKind::Risk;
  };
  if (is_leak_and_risk(finding, first) || is_leak_and_risk(first, finding)) return false;
  return kind_of_change(finding) == kind_of_change(first) && is_known(blamed_site(finding)) &&
         std::ranges::includes(lines_to_change(first), lines_to_change(finding));
}

} // namespace

bool Fault::has(const Finding& finding) const {
  return std::ranges::any_of(groups, [&](const FindingGroup& group) {
    return std::ranges::count(group, &finding, &ProfileFinding::finding) > 0;
  });
}

bool is_of_interest(const Verdict& verdict, const Report& report) {
  return !report.is_of_all_profiles || is_in_use_today(verdict);
}

std::vector<Fault> faults_of(const Report& report) {
  std::vector<FindingGroup> groups = finding_groups(report);
  std::ranges::stable_sort(groups, {}, [&](const FindingGroup& group) {
    return std::pair(group.front().finding->severity == Severity::Note,
                     !is_of_interest(*group.front().verdict, report));
  });
  std::vector<Fault> faults;
  for (FindingGroup& group : groups) {
    const auto same = std::ranges::find_if(
        faults, [&](const Fault& fault) { return is_mended_with(*group.front().finding, *fault.first().finding); });
    (same == faults.end() ? faults.emplace_back() : *same).groups.push_back(std::move(group));
  }
  return faults;
}

} // namespace headroom::report
