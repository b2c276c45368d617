#include "queries.hpp"

#include "codes.hpp"
#include "wording.hpp"

#include <algorithm>
#include <tuple>

namespace headroom::report {
namespace {

template <class T, class Test> const T* first(const std::vector<T>& all, Test test) {
  const auto found = std::ranges::find_if(all, test);
  return found == all.end() ? nullptr : &*found;
}

auto identity(const Finding& f) {
  const Site& site = blamed_site(f);
  return std::tuple(code_of(f).id, f.cause ? std::optional(f.cause->cause) : std::nullopt,
                    std::tie(f.severity, f.resource, f.call, site.file, site.line, site.function, site.offset));
}

bool has_finding_for_ending(const Verdict& verdict) {
  using enum Ending::Type;
  const Ending::Type type = verdict.ending.type;
  if (type == Deadlock)
    return first(verdict.findings, [](const Finding& f) { return f.kind == FindingKind::Deadlock; }) != nullptr;
  return type == Finished || type == Limit;
}

} // namespace

bool is_leak_warning(const Finding& finding) {
  return finding.kind == FindingKind::Leak && finding.severity == Severity::Warning;
}

bool is_risk_warning(const Finding& finding) {
  return finding.kind == FindingKind::Risk && finding.severity == Severity::Warning;
}

const Finding* first_failure(const Verdict& verdict) {
  return first(verdict.findings, [](const Finding& f) { return f.severity == Severity::Failure; });
}

const Finding* first_leak(const Verdict& verdict) { return first(verdict.findings, is_leak_warning); }

const Finding* first_risk(const Verdict& verdict) { return first(verdict.findings, is_risk_warning); }

const ResourceUse* fullest(const std::vector<ResourceUse>& resources) {
  const ResourceUse* found = nullptr;
  double most = 0;
  for (const ResourceUse& use : resources) {
    if (!use.limit) continue;
    const double share = static_cast<double>(use.peak) / static_cast<double>(std::max<std::int64_t>(*use.limit, 1));
    if (share <= most) continue;
    most = share;
    found = &use;
  }
  return found;
}

const ResourceUse* use_of(const Verdict& verdict, std::string_view resource) {
  return first(verdict.resources, [&](const ResourceUse& use) { return use.resource == resource; });
}

VerdictStatus status_of(const Verdict& verdict) {
  if (verdict.outcome == Outcome::Limit) return VerdictStatus::Fails;
  if (verdict.outcome == Outcome::ProgramFailed)
    return verdict.ending.type == Ending::Type::Unsupported ? VerdictStatus::Unsupported : VerdictStatus::ProgramFailed;
  if (verdict.outcome == Outcome::Incomplete) return VerdictStatus::Incomplete;
  if (first_leak(verdict) != nullptr) return VerdictStatus::Leaks;
  if (first_risk(verdict) != nullptr) return VerdictStatus::AtRisk;
  return verdict.unjudged.empty() ? VerdictStatus::Pass : VerdictStatus::Unknown;
}

bool has_outcome(const Report& report, Outcome outcome) {
  return std::ranges::count(report.verdicts, outcome, &Verdict::outcome) > 0;
}

bool is_unjudged(const Verdict& verdict, std::string_view resource) {
  const ResourceUse* use = use_of(verdict, resource);
  return (use != nullptr && !use->known && use->peak > use->at_least) ||
         first(verdict.unjudged, [&](const Unjudged& u) { return u.resource == resource; }) != nullptr;
}

bool could_differ(const Verdict& verdict) { return !verdict.could_differ.empty() && !verdict.confirmed; }

bool is_in_use_today(const Verdict& verdict) { return verdict.current || !verdict.machines.empty(); }

std::int64_t calls_in_run(const Verdict& verdict) {
  std::int64_t calls = 0;
  for (const ResourceUse& use : verdict.resources)
    if (!use.history.empty()) calls = std::max(calls, use.history.back().calls);
  return calls;
}

std::array<std::int64_t, 4> moment_of(const ProfileFinding& found) {
  const Finding& f = *found.finding;
  if (const auto& forecast = f.forecast)
    return {forecast->ranks.value_or(0), forecast->step.value_or(0), forecast->calls, forecast->call_index};
  if (f.severity == Severity::Failure) return {0, 0, calls_in_run(*found.verdict), f.call_index};
  if (f.late && f.late->fatal) return {INT64_MAX, 0, *f.late->fatal, 0};
  return {INT64_MAX, INT64_MAX, f.built_in_request_bytes ? 1 : 0, 0};
}

std::vector<const Verdict*> in_reading_order(const Report& report) {
  std::vector<const Verdict*> order;
  for (const bool current : {true, false})
    for (const Verdict& verdict : report.verdicts)
      if (is_in_use_today(verdict) == current) order.push_back(&verdict);
  return order;
}

std::vector<std::string> resources_of(const Report& report) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  for (const Verdict* verdict : in_reading_order(report)) {
    for (const ResourceUse& use : verdict->resources) add(use.resource);
    for (const Unjudged& unjudged : verdict->unjudged) add(unjudged.resource);
  }
  return names;
}

std::vector<FindingGroup> finding_groups(const Report& report) {
  std::vector<FindingGroup> groups;
  for (const Verdict* verdict : in_reading_order(report)) {
    for (const Finding& finding : verdict->findings) {
      auto same = std::ranges::find_if(groups, [&](const FindingGroup& group) {
        return group.back().verdict != verdict && identity(*group.front().finding) == identity(finding);
      });
      (same == groups.end() ? groups.emplace_back() : *same).push_back({verdict, &finding});
    }
  }
  // A failure that has happened stays before those that it has caused. Only a forecast says when a leak hurts.
  const auto urgency = [](const ProfileFinding& found) {
    const Finding& f = *found.finding;
    const bool is_later = f.severity == Severity::Failure && &f != first_failure(*found.verdict);
    return std::tuple(f.severity, !is_in_use_today(*found.verdict), is_later,
                      is_later ? decltype(moment_of(found)){} : moment_of(found));
  };
  for (FindingGroup& group : groups) std::ranges::stable_sort(group, {}, urgency);
  std::ranges::stable_sort(groups, {}, [&](const FindingGroup& group) { return urgency(group.front()); });
  return groups;
}

std::vector<const Ending*> endings_without_finding(const Report& report) {
  std::vector<const Ending*> endings;
  for (const Verdict* verdict : in_reading_order(report)) {
    const auto same = [&](const Ending* seen) { return seen->message == verdict->ending.message; };
    if (!has_finding_for_ending(*verdict) && std::ranges::none_of(endings, same)) endings.push_back(&verdict->ending);
  }
  return endings;
}

const Site& blamed_site(const Finding& finding) { return finding.touch_site ? *finding.touch_site : finding.site; }

bool is_eager_deadlock(const Finding& finding) {
  return finding.kind == FindingKind::Deadlock && finding.cause && finding.cause->cause == Cause::EagerReliance;
}

std::optional<std::int64_t> refused_value(const Finding& finding) {
  if (finding.true_value) return finding.true_value;
  if (finding.resource == "tags" && finding.severity == Severity::Failure && finding.kind != FindingKind::Leak)
    return finding.requested;
  return std::nullopt;
}

bool has_holders_to_show(const Finding& finding) {
  return !finding.holders.empty() && finding.kind != FindingKind::Deadlock && finding.kind != FindingKind::Risk &&
         !is_plain_number(finding.unit);
}

std::size_t ProfilesByText::add(const std::string& text, const std::string& profile) {
  auto found = std::ranges::find(entries, text, &decltype(entries)::value_type::first);
  if (found == entries.end()) found = entries.insert(found, {text, {}});
  if (found->second.empty() || found->second.back() != profile) found->second.push_back(profile);
  return static_cast<std::size_t>(found - entries.begin()) + 1;
}

} // namespace headroom::report
