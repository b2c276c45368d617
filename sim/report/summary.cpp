#include "summary.hpp"

#include "codes.hpp"
#include "wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headroom::report {
namespace {

/// Where the use alone does not show why the call failed.
std::string unmet_need(const Finding& f) {
  const bool far_from_full = f.kind == FindingKind::Exhausted && f.limit && f.in_use < *f.limit - *f.limit / 100;
  return far_from_full && f.requested > 0 ? "needs " + figure(f.requested, f.unit) + " more" : "";
}

/// The call that fails is often not the one at fault.
std::string other_holder(const Finding& f) {
  if (f.severity != Severity::Failure || f.holders.empty() || !is_known(f.holders.front().site)) return "";
  const std::string holder = place(f.holders.front().site);
  return holder == place(blamed_site(f)) ? "" : "most held by " + holder;
}

std::string finding_summary(const Finding& f) {
  const Code& code = code_of(f);
  const Site& site = blamed_site(f);
  std::string figures;
  if (const auto value = refused_value(f))
    figures = f.limit ? fmt::format("({} is above {})", *value, *f.limit) : "";
  else if (f.kind != FindingKind::Deadlock)
    figures = "(" + joined({share(f.in_use, f.limit, f.unit, f.provenance), unmet_need(f), other_holder(f)}) + ")";
  return joined({std::string(code.id), std::string(code.name), is_known(site) ? place(site) : "", figures}, " ");
}

std::string lone_summary(const Verdict& verdict) {
  const Standing standing = standing_of(verdict);
  const Finding* finding = standing == Standing::Leaks ? first_leak(verdict) : first_failure(verdict);
  if (finding != nullptr)
    return finding_summary(*finding) + (finding->resource.empty() ? "" : " under " + verdict.profile);
  if (standing == Standing::ProgramFailed) return "the program failed: " + verdict.ending.message;
  const std::string_view word = standing <= Standing::Unknown ? "ok" : name_of(standing);
  return joined({fmt::format("{} under {}", word, verdict.profile), verdict_line(verdict)}, "; ");
}

std::string survey_summary(const Report& report) {
  using enum Standing;
  const std::vector<std::pair<Standing, const char*>> phrases{{Fails, "fail"},
                                                              {ProgramFailed, "with an error of the program's own"},
                                                              {Incomplete, "incomplete"},
                                                              {Leaks, "with a leak"},
                                                              {Unknown, "not fully judged"},
                                                              {Pass, "pass"}};
  std::vector<std::string> parts;
  for (const auto& [standing, phrase] : phrases) {
    const auto count = std::ranges::count(report.verdicts, standing, standing_of);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, phrase));
  }
  const auto unsettled = std::ranges::count_if(report.verdicts, is_unsettled);
  return fmt::format("{} profiles: {}{}", report.verdicts.size(), joined(parts),
                     unsettled > 0 ? fmt::format("; {} could differ", unsettled) : "");
}

} // namespace

std::string summary_of(const Report& report) {
  return report.verdicts.size() == 1 ? lone_summary(report.verdicts.front()) : survey_summary(report);
}

} // namespace headroom::report
