#include "lesson_runner.hpp"

#include "sim/core/support/installation.hpp"
#include "sim/core/support/invariant.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/process/supervisor.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/json/json.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::learn {
namespace {

namespace fs = std::filesystem;

/// A learner's loop may print for ever.
constexpr std::size_t kMostOutput = std::size_t{16} << 20;
constexpr std::size_t kLargestReport = std::size_t{64} << 20;

/// Builds and runs a lesson's programs. `author` names one: "starter", "solution" or "learner".
class LessonRunner {
 public:
  LessonRunner(const Lesson& lesson, ObservedRun run_observed) : lesson_(lesson), run_observed_(run_observed) {}

  [[nodiscard]] Words build_command(const fs::path& program) const {
    return Words{lesson_.compiler(), "-o", program} + Words(lesson_.sources.begin(), lesson_.sources.end());
  }

  [[nodiscard]] Words command_of(const LessonRun& lesson_run) const {
    return Words{"./" + lesson_.program()} + lesson_run.arguments;
  }
  [[nodiscard]] std::string typed(const LessonRun& lesson_run) const {
    return report::command_line(Words{"headroom", "run"} + lesson_run.options + Words{"--"} + command_of(lesson_run));
  }

  /// Builds the sources in `folder` as `author`'s program. Gives the compiler's output if that fails.
  std::optional<std::string> build(const fs::path& folder, const std::string& author) {
    Words command = build_command(program_of(author)) + Words{"-lm"};
    if (lesson_.compiler() == "headroom-fort") command.push_back("-J" + supervisor_.scratch().string());
    command.front() = installed("bin") / command.front();
    const process::ChildResult end =
        run_child(folder, process::OutputMode::Captured,
                  [&](const process::Reply& /*reply*/) { process::exec_command(command); });
    return end.succeeded() ? std::nullopt : std::optional(end.output);
  }

  LessonRunResult starter(const LessonRun& lesson_run) { return run_shipped("starter", {}, lesson_run); }
  LessonRunResult solution(const LessonRun& lesson_run) { return run_shipped("solution", lesson_.solved, lesson_run); }

  /// Each run starts among fresh copies of the lesson's files, so the limits are the lesson's and not the learner's.
  LessonRunResult run(const std::string& author, const LessonRun& lesson_run) {
    const fs::path folder = supervisor_.scratch() / fmt::format("run-{}", ++runs_);
    const fs::path json = supervisor_.scratch() / fmt::format("report-{}.json", runs_);
    copy_files(lesson_.starter, lesson_.folder, folder);
    const process::ChildResult end =
        run_child(folder, process::OutputMode::Discarded, [&](const process::Reply& reply) {
          const process::CappedStandardOutput output(kMostOutput);
          WorkCounter counter;
          run_observed_(Words{"--json", json} + lesson_run.options + Words{"--", program_of(author)} +
                            lesson_run.arguments,
                        counter);
          reply.answer(counter.output + '\0' + output.text());
        });
    if (!end.answer) throw UserError("the run was ended before it gave a report");
    const std::size_t middle = end.answer->find('\0');
    HEADROOM_INVARIANT(middle != std::string::npos, "a run answers with its work counts and its output");
    LessonRunResult attempt{report_from_json(read_bytes(json, "temporary file", kLargestReport)),
                            end.answer->substr(middle + 1), parse_work_counts(end.answer->substr(0, middle))};
    attempt.report.command = command_of(lesson_run);
    // A lesson on something else need not be safe under every timing.
    if (lesson_run.finding != name_of(FindingKind::Risk))
      std::erase_if(attempt.report.verdicts.at(0).findings,
                    [](const Finding& f) { return f.kind == FindingKind::Risk; });
    if (attempt.report.folded) throw UserError("this machine has too little memory for the program's large blocks");
    return attempt;
  }

  /// `message`, with the program's path in the scratch folder replaced by the name that the learner knows.
  [[nodiscard]] std::string without_scratch(std::string message, const std::string& author) const {
    const std::string path = program_of(author);
    if (const std::size_t at = message.find(path); at != std::string::npos)
      message.replace(at, path.size(), lesson_.program());
    return message;
  }

 private:
  [[nodiscard]] fs::path program_of(const std::string& author) const { return supervisor_.scratch() / author; }

  process::ChildResult run_child(const fs::path& folder, process::OutputMode output,
                                 const process::ChildFunction& function) {
    process::ChildResult end;
    if (!supervisor_.interrupted())
      end = supervisor_.run(function, {.output = output, .reads_input = false, .folder = folder});
    if (supervisor_.interrupted()) throw UserError("the check was interrupted");
    return end;
  }

  /// Runs the starter or the solution, which is built on first use. `solved` are the files to take from solution/.
  LessonRunResult run_shipped(const std::string& author, const Paths& solved, const LessonRun& lesson_run) {
    if (const fs::path sources = supervisor_.scratch() / (author + "-sources"); !fs::exists(sources)) {
      Paths others = lesson_.starter;
      std::erase_if(others, [&](const fs::path& file) { return std::ranges::count(solved, file) > 0; });
      copy_files(others, lesson_.folder, sources);
      copy_files(solved, lesson_.solution(), sources);
      if (const auto errors = build(sources, author))
        throw UserError(fmt::format("the {} of {} does not compile:\n{}", author, lesson_.name(), *errors));
    }
    try {
      return run(author, lesson_run);
    } catch (const UserError& error) {
      if (supervisor_.interrupted()) throw;
      throw UserError(fmt::format("the {} of {} cannot be run as '{}': {}", author, lesson_.name(), typed(lesson_run),
                                  without_scratch(error.what(), author)));
    }
  }

  const Lesson& lesson_;
  ObservedRun run_observed_;
  process::Supervisor supervisor_;
  int runs_ = 0;
};

constexpr const char* kLearner = "learner";

Check check_run(LessonRunner& runner, const LessonRun& lesson_run, const Lesson& lesson) {
  Check check{runner.typed(lesson_run)};
  LessonRunResult attempt;
  try {
    attempt = runner.run(kLearner, lesson_run);
  } catch (const UserError& error) {
    runner.solution(lesson_run); // If that is refused too, the learner is not at fault.
    check.problems = {{ProblemKind::Failed, runner.without_scratch(error.what(), kLearner)}};
    return check;
  }
  check.report = attempt.report;
  check.problems = failures_in(attempt);
  if (!check.problems.empty()) return check;
  const LessonRunResult solution = runner.solution(lesson_run);
  if (const auto failures = failures_in(solution); !failures.empty())
    throw UserError(fmt::format("the solution of {} does not pass: {}", lesson.name(), failures.front().message));
  check.problems = shortfalls(attempt, solution, lesson);
  return check;
}

} // namespace

std::vector<Check> check_workspace(const Workspace& workspace, ObservedRun run_observed) {
  const Lesson& lesson = workspace.lesson;
  LessonRunner runner(lesson, run_observed);
  Check build{report::command_line(runner.build_command(lesson.program()))};
  for (const fs::path& file : workspace.changed_fixed_files())
    build.problems.push_back(
        {ProblemKind::Changed, fmt::format("{} stands for what you cannot change; copy it back from {}", file.string(),
                                           (lesson.folder / file).string())});
  if (const auto errors = runner.build(workspace.folder, kLearner))
    build.problems.push_back({ProblemKind::Build, "the program does not compile:\n" + *errors});

  std::vector<Check> checks{build};
  for (const LessonRun& lesson_run : lesson.runs) {
    const std::optional<Report>& before = checks.back().report;
    if (!build.problems.empty() || (before && before->verdicts.at(0).outcome == Outcome::Incomplete)) break;
    checks.push_back(check_run(runner, lesson_run, lesson));
  }
  return checks;
}

Words verify_lesson(const Lesson& lesson, ObservedRun run_observed) {
  LessonRunner runner(lesson, run_observed);
  Words all;
  for (const LessonRun& lesson_run : lesson.runs) {
    const LessonRunResult starter = runner.starter(lesson_run);
    for (const std::string& flaw : flaws(lesson_run, starter, runner.solution(lesson_run), lesson))
      all.push_back(fmt::format("{}\n  {}", runner.typed(lesson_run), flaw));
  }
  return all;
}

} // namespace headroom::learn
