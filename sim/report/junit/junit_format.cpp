// One test suite for each profile, with a case for each resource and one for the run itself.
#include "sim/report/common/codes.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/markup.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/formats.hpp"
#include "sim/report/terminal/terminal_sections.hpp"

#include <algorithm>

namespace headroom {
namespace report {
namespace {

struct JunitCase {
  enum class JunitResult : std::uint8_t { Passed, Skipped, Error, Failure };

  std::string name;
  JunitResult result = JunitResult::Passed;
  std::string message{};
  std::string details{};

  /// Keeps the worst result, with the first message that was given for it.
  void raise(JunitResult to, const std::string& why) {
    if (to <= result) return;
    result = to;
    message = why;
  }
};
using enum JunitCase::JunitResult;

JunitCase& case_named(std::vector<JunitCase>& cases, const std::string& name) {
  const auto found = std::ranges::find(cases, name.empty() ? "run" : name, &JunitCase::name);
  return found != cases.end() ? *found : cases.emplace_back(JunitCase{name});
}

void add_findings(std::vector<JunitCase>& cases, const Verdict& verdict, const Report& report, FailOn fail_on) {
  for (const Finding& finding : verdict.findings) {
    JunitCase& test = case_named(cases, finding.resource);
    TextLayout layout({});
    show_finding(layout, {{&verdict, &finding}}, report, FindingPart::All);
    test.details += layout.text();
    if (finding.severity == Severity::Failure || fail_on.matches(finding))
      test.raise(Failure,
                 fmt::format("{} {}, at {}", code_of(finding).id, finding.summary, place(blamed_site(finding))));
  }
}

std::vector<JunitCase> cases_of(const Verdict& verdict, const Report& report, FailOn fail_on) {
  std::vector<JunitCase> cases{{.name = "run", .details = joined(notes_of(report), "\n")}};
  if (could_differ(verdict)) cases[0].details += "\ncould differ: " + joined(verdict.could_differ, "; ");
  if (verdict.outcome == Outcome::ProgramFailed || verdict.outcome == Outcome::Incomplete)
    cases[0].raise(Error, verdict.ending.message);
  if (verdict.outcome == Outcome::Limit && first_failure(verdict) == nullptr)
    cases[0].raise(Failure, verdict_line(verdict));
  for (const ResourceUse& use : verdict.resources) {
    const std::string peak = "peak: " + share(use.peak, use.limit, use.unit, use.provenance);
    JunitCase& test = case_named(cases, use.resource);
    test.details = peak + "\n";
    if (verdict.outcome != Outcome::Limit && fail_on.matches(use)) test.raise(Failure, peak);
  }
  for (const Unjudged& unjudged : verdict.unjudged)
    case_named(cases, unjudged.resource)
        .raise(fail_on.unjudged ? Failure : Skipped, joined({"not judged", unjudged.why}, ": "));
  add_findings(cases, verdict, report, fail_on);
  return cases;
}

Markup result_element(const JunitCase& test) {
  if (test.result == Failure) return markup("<failure message=\"{}\">{}</failure>", test.message, test.details);
  if (test.result == Error) return markup("<error message=\"{}\">{}</error>", test.message, test.details);
  Markup element = test.result == Skipped ? markup("<skipped message=\"{}\"/>", test.message) : Markup{};
  if (!test.details.empty()) element += markup("<system-out>{}</system-out>", test.details);
  return element;
}

Markup suite(const Verdict& verdict, const std::vector<JunitCase>& cases) {
  const auto count = [&](JunitCase::JunitResult result) {
    return std::ranges::count(cases, result, &JunitCase::result);
  };
  Markup xml = markup("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
                      verdict.profile, cases.size(), count(Failure), count(Error), count(Skipped));
  for (const JunitCase& test : cases)
    xml += markup("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", verdict.profile, test.name,
                  result_element(test));
  return xml += markup("  </testsuite>\n");
}

} // namespace
} // namespace report

std::string render_junit(const Report& report, FailOn fail_on) {
  const Report safe = report::printable(report);
  report::Markup suites;
  for (const Verdict* verdict : report::in_reading_order(safe))
    suites += report::suite(*verdict, report::cases_of(*verdict, safe, fail_on));
  return report::markup(
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"headroom: {}\">\n{}</testsuites>\n",
             report::job_line(safe), suites)
      .text;
}

Format junit_format() { return {"junit", "write the verdicts as JUnit XML", render_junit}; }

} // namespace headroom
