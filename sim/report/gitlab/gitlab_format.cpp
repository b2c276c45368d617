// GitLab's code quality report, which a merge request shows beside its changes.
#include "sim/report/common/codes.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/fingerprints.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/formats.hpp"
#include "sim/report/json/json_text.hpp"

#include <nlohmann/json.hpp>

namespace headroom {
namespace report {
namespace {

std::string_view gitlab_severity(const Finding& finding, FailOn fail_on) {
  if (finding.severity == Severity::Failure || fail_on.matches(finding)) return "critical";
  return finding.severity == Severity::Warning ? "major" : "info";
}

Json gitlab_location(const Site& site, const Report& report) {
  return {{"path", in_repository(file_of(site, report)).string()}, {"lines", {{"begin", std::max(site.line, 1)}}}};
}

std::string code_quality(const Report& report, FailOn fail_on) {
  Json issues = Json::array();
  const std::vector<FindingGroup> groups = finding_groups(report);
  const std::vector<std::string> fingerprints = fingerprints_of(groups);
  for (const FindingGroup& group : groups) {
    const Finding& f = *group.front().finding;
    const Site& site = blamed_site(f);
    const std::vector<std::string> remedies = remedies_of(group);
    const std::string text =
        joined({f.summary + (f.resource.empty() ? "" : ", under " + group.front().verdict->profile),
                remedies.empty() ? "" : remedies.front()},
               ": ");
    issues.push_back({{"description", printable(text)},
                      {"check_name", code_of(f).id},
                      {"fingerprint", fingerprints[issues.size()]},
                      {"severity", gitlab_severity(f, fail_on)},
                      {"location", gitlab_location(site, report)}});
  }
  // An empty list would say that all earlier findings have been mended.
  for (const Ending* ending : endings_without_finding(report))
    issues.push_back({{"description", printable("the run did not get to its end: " + ending->message)},
                      {"check_name", "run"},
                      {"fingerprint", "run:" + std::to_string(issues.size() - groups.size())},
                      {"severity", "blocker"},
                      {"location", gitlab_location(ending->site.value_or(Site{}), report)}});
  return laid_out(issues);
}

} // namespace
} // namespace report

Format gitlab_format() {
  return {"gitlab", "write the findings as GitLab's code quality report", report::code_quality};
}

} // namespace headroom
