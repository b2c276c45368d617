#include "summary.hpp"

#include "codes.hpp"
#include "wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headroom::report {
namespace {

/// "needs 8 MiB more", where the use is too far below the limit to explain the failure.
std::string unmet_need(const Finding& f) {
  const bool far_from_full = f.kind == FindingKind::Exhausted && f.limit && f.in_use < *f.limit - *f.limit / 100;
  return far_from_full && f.requested > 0 ? "needs " + figure(f.requested, f.unit) + " more" : "";
}

/// Names the largest holder if it is on another line, since the call that fails is often not the one at fault.
std::string other_holder(const Finding& f) {
  if (f.severity != Severity::Failure || f.holders.empty() || !is_known(f.holders.front().site)) return "";
  const std::string holder = place(f.holders.front().site);
  return holder == place(blamed_site(f)) ? "" : "most held by " + holder;
}

std::string finding_summary(const Finding& f) {
  const FindingCode& code = code_of(f);
  const Site& site = blamed_site(f);
  if (f.forecast && f.forecast->ranks)
    return fmt::format("{} {}: {}{}", code.id, code.name, ranks_phrase(f),
                       f.forecast->step ? fmt::format(" (at the target, {})", step_phrase(*f.forecast)) : "");
  std::string figures;
  if (const auto value = refused_value(f))
    figures = f.limit ? fmt::format("({} is above {})", *value, *f.limit) : "";
  else if (f.forecast && f.forecast->step)
    figures = fmt::format("({} {})", f.severity == Severity::Failure ? "fails" : "would fail beyond the target,",
                          step_phrase(*f.forecast));
  else if (f.kind == FindingKind::Risk)
    figures = "(at risk: " + risk_phrase(f) + ")";
  else if (f.kind != FindingKind::Deadlock)
    figures = "(" + joined({share(f.in_use, f.limit, f.unit, f.provenance), unmet_need(f), other_holder(f)}) + ")";
  return joined({std::string(code.id), std::string(code.name), is_known(site) ? place(site) : "", figures}, " ");
}

std::string single_verdict_summary(const Verdict& verdict) {
  const VerdictStatus status = status_of(verdict);
  const Finding* finding = status == VerdictStatus::Leaks    ? first_leak(verdict)
                           : status == VerdictStatus::AtRisk ? first_risk(verdict)
                                                             : first_failure(verdict);
  if (finding != nullptr)
    return finding_summary(*finding) + (finding->resource.empty() ? "" : " under " + verdict.profile);
  if (status == VerdictStatus::ProgramFailed) return "the program failed: " + verdict.ending.message;
  if (status == VerdictStatus::Unsupported) return "headroom cannot simulate this program: " + verdict.ending.message;
  const std::string_view word =
      status <= VerdictStatus::Unknown && !is_unjudged(verdict, "all") ? "ok" : name_of(status);
  return joined({fmt::format("{} under {}", word, verdict.profile), could_differ(verdict) ? "could differ" : "",
                 verdict_line(verdict)},
                "; ");
}

} // namespace

std::string tally_of(const std::vector<const Verdict*>& verdicts) {
  using enum VerdictStatus;
  const std::vector<std::pair<VerdictStatus, const char*>> phrases{
      {Fails, "fail"},
      {ProgramFailed, "with an error of the program's own"},
      {Unsupported, "not simulated to the end"},
      {Incomplete, "incomplete"},
      {Leaks, "with a leak"},
      {AtRisk, "at risk"},
      {Unknown, "not fully judged"},
      {Pass, "pass"}};
  std::vector<std::string> parts;
  for (const auto& [status, phrase] : phrases) {
    const auto count = std::ranges::count(verdicts, status, [](const Verdict* v) { return status_of(*v); });
    if (count > 0) parts.push_back(fmt::format("{} {}", count, phrase));
  }
  const auto differing = std::ranges::count_if(verdicts, [](const Verdict* v) { return could_differ(*v); });
  return joined(parts) + (differing > 0 ? fmt::format("; {} could differ", differing) : "");
}

std::string summary_of(const Report& report) {
  return (report.machine ? "on " + *report.machine + ": " : "") +
         (report.verdicts.size() == 1
              ? single_verdict_summary(report.verdicts.front())
              : fmt::format("{} profiles: {}", report.verdicts.size(), tally_of(in_reading_order(report))));
}

} // namespace headroom::report
