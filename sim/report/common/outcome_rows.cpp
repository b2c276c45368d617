#include "outcome_rows.hpp"

#include "wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headroom::report {
namespace {

/// More moments of one failure than this share a row.
constexpr std::size_t kMostMoments = 4;

/// One verdict's part of a row. Verdicts share a row if they differ only in the lists.
struct Standing {
  VerdictStatus status = VerdictStatus::Pass;
  std::string what{};
  std::string when{};
  std::string unit{};
  std::array<std::int64_t, 4> moment{};
  std::vector<std::int64_t> limits{};
  ProfilesByText marks{}; ///< Of the limits that are fitted, assumed or only a lower bound.
  std::vector<std::string> unjudged{};
  bool is_unjudged_alike = true;
  std::vector<const Verdict*> verdicts{};

  void add(const Standing& other) {
    limits.insert(limits.end(), other.limits.begin(), other.limits.end());
    verdicts.insert(verdicts.end(), other.verdicts.begin(), other.verdicts.end());
    is_unjudged_alike = is_unjudged_alike && std::ranges::is_permutation(unjudged, other.unjudged);
    for (const std::string& resource : other.unjudged)
      if (std::ranges::count(unjudged, resource) == 0) unjudged.push_back(resource);
    for (const auto& [mark, profiles] : other.marks.entries)
      for (const std::string& profile : profiles) marks.add(mark, profile);
  }
};

void add_limit(Standing& standing, std::int64_t limit, std::optional<Provenance> provenance) {
  standing.limits = {limit};
  if (provenance && !provenance_mark(provenance).empty())
    standing.marks.add(std::string(name_of(*provenance)), standing.verdicts.front()->profile);
}

const Finding* deciding_finding(const Verdict& verdict, VerdictStatus status) {
  return status == VerdictStatus::Leaks    ? first_leak(verdict)
         : status == VerdictStatus::AtRisk ? first_risk(verdict)
                                           : first_failure(verdict);
}

std::string call_phrase(bool is_exact, std::int64_t index, const std::string& call) {
  return index > 0 ? fmt::format("{} call {} of {}", is_exact ? "at" : "near", grouped(index), call) : "in " + call;
}

std::string when_of(const Finding& f, const Verdict& verdict) {
  const std::string_view verb = f.severity == Severity::Failure ? "" : "would fail ";
  if (f.late) return risk_phrase(f);
  if (const auto& forecast = f.forecast) {
    if (forecast->ranks)
      return fmt::format("from {} ranks{}", grouped(*forecast->ranks),
                         forecast->step ? "; at the target, " + step_phrase(*forecast) : "");
    return fmt::format("{}{}", verb,
                       forecast->step ? step_phrase(*forecast)
                                      : call_phrase(forecast->exact, forecast->call_index, forecast->call));
  }
  if (f.severity == Severity::Failure)
    return (f.kind == FindingKind::Deadlock ? "hangs " : "") + call_phrase(true, f.call_index, f.call);
  if (f.built_in_request_bytes) return "harmless while the messages are this small";
  const ResourceUse* use = use_of(verdict, f.resource);
  if (is_unjudged(verdict, f.resource) || (use != nullptr && !use->known)) return "the limit is not known";
  return f.limit ? "grows towards the limit" : "no limit but memory";
}

void describe_finding(Standing& standing, const Verdict& verdict, const Finding& f, const Fault* first) {
  const bool is_first_fault = first != nullptr && first->has(f);
  const std::string resource = is_eager_deadlock(f) ? "" : f.resource;
  if (!is_first_fault)
    standing.what = joined({resource, is_known(blamed_site(f)) ? "at " + place(blamed_site(f)) : ""}, " ");
  else if (f.resource != first->first().finding->resource)
    standing.what = resource;
  standing.when = when_of(f, verdict);
  standing.moment = moment_of({&verdict, &f});
  standing.unit = f.unit;
  if (f.limit) add_limit(standing, *f.limit, f.provenance);
}

/// Why a library gets past the line at which another fails.
void describe_escape(Standing& standing, const Verdict& verdict, const Finding& other) {
  const ResourceUse* use = use_of(verdict, other.resource);
  if (is_unjudged(verdict, other.resource) || is_unjudged(verdict, "all")) return;
  if (other.cause && other.cause->cause == Cause::LibraryDefect) {
    standing.when = "no such defect";
  } else if (is_eager_deadlock(other)) {
    standing.when = "a message of this size is buffered, or nothing waits for it";
  } else if (other.kind == FindingKind::Leak || (other.late && !other.late->is_bounded)) {
    if (standing.status == VerdictStatus::Pass)
      standing.when = other.late ? "early messages take nothing that is limited, or the sender is held back"
                                 : "these calls do not make its use grow";
  } else if (use == nullptr || use->peak == 0) {
    standing.when = other.kind == FindingKind::Deadlock ? "the call does not wait there"
                                                        : fmt::format("no limit on {} applies here", other.resource);
  } else if (use->known && !use->limit) {
    standing.when = fmt::format("no limit on {}", other.resource);
  } else {
    const std::int64_t limit = use->limit.value_or(use->at_least);
    standing.when = limit > other.limit.value_or(INT64_MAX) ? fmt::format("the limit on {} is higher", other.resource)
                                                            : fmt::format("these calls take fewer {}", other.resource);
    standing.unit = use->unit;
    add_limit(standing, limit, use->provenance);
    if (!use->limit) standing.marks.add("or more", verdict.profile);
  }
}

Standing standing_of(const Verdict& verdict, const Fault* first) {
  Standing standing{.status = status_of(verdict), .verdicts = {&verdict}};
  if (standing.status <= VerdictStatus::Unknown) {
    if (first != nullptr && first->first().finding->severity != Severity::Note)
      describe_escape(standing, verdict, *first->first().finding);
    for (const Unjudged& unjudged : verdict.unjudged) standing.unjudged.push_back(unjudged_name(unjudged));
  } else if (const Finding* finding = deciding_finding(verdict, standing.status)) {
    describe_finding(standing, verdict, *finding, first);
  } else {
    standing.what = verdict_line(verdict);
  }
  return standing;
}

bool has_moment(const Standing& standing) {
  return standing.status > VerdictStatus::Unknown && standing.moment[1] != INT64_MAX && !standing.limits.empty();
}

void merge_late_moments(std::vector<Standing>& rows) {
  for (auto first = rows.begin(); first != rows.end(); ++first) {
    const auto is_alike = [&](const Standing& row) {
      return has_moment(row) && row.status == first->status && row.what == first->what;
    };
    const auto end = std::find_if_not(first, rows.end(), is_alike);
    if (end - first <= static_cast<std::ptrdiff_t>(kMostMoments)) continue;
    const auto shared = first + kMostMoments - 1;
    shared->when = "later; the last " + end[-1].when;
    for (auto row = shared + 1; row != end; ++row) shared->add(*row);
    first = rows.erase(shared + 1, end) - 1;
  }
}

std::string reason_of(const Standing& row) {
  std::string limit;
  if (!row.limits.empty()) {
    const auto [least, most] = std::ranges::minmax(row.limits);
    const auto text_of = [&](std::int64_t value) {
      return row.unit == "bytes" ? figure(value, row.unit) : grouped(value);
    };
    const std::string range = text_of(least) + (least == most ? "" : " to " + text_of(most));
    std::vector<std::string> parts{(row.when.starts_with("the limit") ? "" : "limit ") + range};
    for (const auto& [mark, profiles] : row.marks.entries)
      parts.push_back(profiles.size() == row.verdicts.size() ? mark : mark + " for " + joined(profiles, " and "));
    limit = "(" + joined(parts) + ")";
  }
  return joined(
      {joined({joined({row.what, row.when}), limit}, " "),
       row.unjudged.empty() ? "" : joined(row.unjudged, row.is_unjudged_alike ? " and " : " or ") + " not judged"},
      "; ");
}

} // namespace

std::vector<OutcomeRow> outcome_rows(const Report& report, const std::vector<Fault>& faults) {
  std::vector<Standing> standings;
  for (const Verdict* verdict : in_reading_order(report)) {
    if (!is_of_interest(*verdict, report)) continue;
    Standing own = standing_of(*verdict, faults.empty() ? nullptr : &faults.front());
    const auto same = std::ranges::find_if(standings, [&](const Standing& row) {
      return std::tie(row.status, row.what, row.when) == std::tie(own.status, own.what, own.when);
    });
    if (same == standings.end())
      standings.push_back(std::move(own));
    else
      same->add(own);
  }
  std::ranges::stable_sort(standings, {}, [](const Standing& row) {
    return std::tuple(-static_cast<int>(row.status), row.what, row.moment);
  });
  merge_late_moments(standings);
  std::vector<OutcomeRow> rows;
  rows.reserve(standings.size());
  for (const Standing& row : standings) rows.push_back({row.status, reason_of(row), row.verdicts});
  return rows;
}

std::string name_with_machines(const Verdict& verdict) {
  const auto site_of = [](const std::string& machine) { return machine.substr(0, machine.find('-')); };
  std::vector<std::string> names;
  for (const std::string& machine : verdict.machines) {
    const bool has_partitions = std::ranges::count(verdict.machines, site_of(machine), site_of) > 1;
    if (std::string name = has_partitions ? site_of(machine) : machine; std::ranges::count(names, name) == 0)
      names.push_back(std::move(name));
  }
  return names.empty() ? verdict.profile : fmt::format("{} ({})", verdict.profile, joined(names));
}

} // namespace headroom::report
