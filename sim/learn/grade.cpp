#include "grade.hpp"

#include "sim/core/support/spelling.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/json/json.hpp"
#include "sim/report/json/json_text.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

namespace headroom::learn {
namespace {

constexpr int kSchema = 1;
constexpr std::size_t kLongestQuote = 200;

struct WorkMeasure {
  const char* name;
  const char* what;
};
constexpr std::array<WorkMeasure, 3> kMeasures{{{kMovedBytes, "pass between ranks"},
                                                {kFileBytes, "go to or from MPI files"},
                                                {kTouchedBytes, "of shared windows are touched"}}};

std::int64_t count_of(const WorkCounts& work, const std::string& name) {
  const auto found = std::ranges::find(work, lowered(name), [](const auto& entry) { return lowered(entry.first); });
  return found == work.end() ? 0 : found->second;
}

Words lines_of(const std::string& output) {
  Words lines;
  std::istringstream text(output);
  for (std::string line; std::getline(text >> std::ws, line);) lines.push_back(boost::trim_copy(line));
  return lines;
}

/// The findings without notes: an object that is merely unfreed at the end does not fail a lesson.
std::vector<const Finding*> findings_of(const LessonRunResult& attempt) {
  std::vector<const Finding*> findings;
  for (const Finding& finding : attempt.report.verdicts.at(0).findings)
    if (finding.severity != Severity::Note) findings.push_back(&finding);
  return findings;
}

/// The finding as a [[run]] of lesson.toml would name it.
LessonRun as_expected(const Finding& finding) {
  return {.finding = std::string(report::code_of(finding).name),
          .call = finding.forecast ? finding.forecast->call : finding.call,
          .call_index = finding.forecast ? finding.forecast->call_index : finding.call_index};
}

std::string text_of(const LessonRun& lesson_run) {
  if (lesson_run.finding.empty()) return "no finding";
  return lesson_run.finding + (lesson_run.call_index ? fmt::format(" in call {}", *lesson_run.call_index) : "") +
         (lesson_run.call.empty() ? "" : (lesson_run.call_index ? " of " : " in ") + lesson_run.call);
}

bool fits(const LessonRun& seen, const LessonRun& wanted) {
  return seen.finding == wanted.finding && (wanted.call.empty() || lowered(seen.call) == lowered(wanted.call)) &&
         (!wanted.call_index || seen.call_index == wanted.call_index);
}

} // namespace

std::vector<Problem> failures_in(const LessonRunResult& attempt) {
  const Verdict& verdict = attempt.report.verdicts.at(0);
  if (verdict.outcome == Outcome::Ok && findings_of(attempt).empty()) return {};
  const bool found = verdict.outcome == Outcome::Ok || verdict.outcome == Outcome::Limit;
  return {{found ? ProblemKind::Finding : ProblemKind::Failed, report::verdict_line(verdict)}};
}

std::vector<Problem> shortfalls(const LessonRunResult& attempt, const LessonRunResult& solution, const Lesson& lesson) {
  std::vector<Problem> problems;
  // Ranks may print in another order, and a learner may print more.
  const Words printed = lines_of(attempt.output);
  std::multiset<std::string> unmatched(printed.begin(), printed.end());
  for (const std::string& line : lines_of(solution.output)) {
    if (unmatched.extract(line)) continue;
    const std::string got =
        printed.empty() ? "prints nothing" : fmt::format("ends with \"{}\"", printed.back().substr(0, kLongestQuote));
    problems.push_back(
        {ProblemKind::Result, fmt::format("the result is wrong: the program should print \"{}\", and {}", line, got)});
    break;
  }
  for (const auto& [name, what] : kMeasures)
    if (const std::int64_t done = count_of(attempt.work, name); done < count_of(solution.work, name))
      problems.push_back({ProblemKind::Work, fmt::format("work is missing: {} bytes {}, and the task needs {}", done,
                                                         what, count_of(solution.work, name))});
  for (const Words& calls : lesson.keep)
    if (std::ranges::none_of(calls, [&](const std::string& call) { return count_of(attempt.work, call) > 0; }))
      problems.push_back(
          {ProblemKind::Work, "work is missing: the program must still call " + report::joined(calls, " or ")});
  return problems;
}

Words flaws(const LessonRun& lesson_run, const LessonRunResult& starter, const LessonRunResult& solution,
            const Lesson& lesson) {
  Words flaws;
  const std::vector<const Finding*> findings = findings_of(starter);
  const std::vector<Problem> failures = failures_in(starter);
  if (lesson_run.finding.empty() ? !failures.empty()
                                 : findings.size() != 1 || !fits(as_expected(*findings.front()), lesson_run)) {
    Words seen;
    for (const Finding* finding : findings) seen.push_back(text_of(as_expected(*finding)));
    if (seen.empty()) seen.push_back(failures.empty() ? "no finding" : failures.front().message);
    flaws.push_back(
        fmt::format("the starter should give {}, and gives: {}", text_of(lesson_run), report::joined(seen)));
  }
  std::vector<Problem> problems = failures_in(solution);
  if (problems.empty()) problems = shortfalls(solution, solution, lesson);
  for (const Problem& problem : problems) flaws.push_back("the solution does not pass: " + problem.message);
  if (!problems.empty()) return flaws;
  if (lines_of(solution.output).empty()) flaws.emplace_back("the solution prints nothing, so no result is checked");
  if (lesson.keep.empty() && std::ranges::all_of(kMeasures, [&](const WorkMeasure& measure) {
        return count_of(solution.work, measure.name) == 0;
      }))
    flaws.emplace_back("the solution moves no data and 'keep' names no call, so deleting the work would pass");
  return flaws;
}

bool is_solved(const std::vector<Check>& checks) {
  return std::ranges::all_of(checks, [](const Check& check) { return check.problems.empty(); });
}

std::string grade_json(const Workspace& workspace, const std::vector<Check>& checks) {
  using report::Json;
  Json list = Json::array();
  for (const Check& check : checks) {
    Json problems = Json::array();
    for (const Problem& problem : check.problems)
      problems.push_back({{"kind", name_of(problem.kind)}, {"message", problem.message}});
    list.push_back({{"command", check.command},
                    {"passed", check.problems.empty()},
                    {"problems", problems},
                    {"report", check.report ? Json::parse(render_json(*check.report)) : Json()}});
  }
  const auto is_passed_run = [](const Check& check) { return check.report && check.problems.empty(); };
  return report::laid_out({{"schema", kSchema},
                           {"lesson", workspace.lesson.name()},
                           {"solved", is_solved(checks)},
                           {"runs", workspace.lesson.runs.size()},
                           {"runs_passed", std::ranges::count_if(checks, is_passed_run)},
                           {"hints_taken", workspace.progress.hints},
                           {"solution_taken", workspace.progress.solution},
                           {"checks", list}});
}

} // namespace headroom::learn
