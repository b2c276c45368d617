#include "examiner.hpp"

#include "installation.hpp"
#include "live.hpp"
#include "sim/core/support/argv.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/json.hpp"
#include "sim/report/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;
using learn::Attempt;
using learn::Problem;
using learn::Trial;

/// For each run, unless its options give another.
constexpr Supervisor::Seconds kTimeout{20};
constexpr off_t kMostOutput = off_t{16} << 20;
constexpr std::size_t kLargestReport = std::size_t{64} << 20;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// `headroom run`, with the work counted.
class CountedRun : public Command {
 public:
  CountedRun() {
    live_.settings.timeout = kTimeout;
    live_.settings.observers = {&counter};
  }

  Syntax syntax() override {
    Syntax syntax{"run", "", "", true};
    live_.add_layout_to(syntax.options);
    live_.add_to(syntax.options);
    return syntax;
  }
  int run(const Words& operands) override { return live_.execute(operands); }

  learn::WorkCounter counter;

 private:
  LiveRun live_;
};

/// Takes standard output into a file that cannot grow, since a learner's loop may print for ever.
class Output {
 public:
  Output() {
    if (ftruncate(STDOUT_FILENO, kMostOutput) != 0 || fcntl(STDOUT_FILENO, F_ADD_SEALS, F_SEAL_GROW) != 0)
      throw UserError(fmt::format("cannot take the program's output: {}", std::strerror(errno)));
  }

  [[nodiscard]] std::string text() const {
    std::string text(static_cast<std::size_t>(lseek(descriptor_, 0, SEEK_CUR)), '\0');
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(descriptor_, text.data(), text.size(), 0), 0)));
    return text;
  }

 private:
  int descriptor_ = dup2(memfd_create("output", MFD_ALLOW_SEALING), STDOUT_FILENO);
};

class Examiner {
 public:
  explicit Examiner(const learn::Lesson& lesson) : lesson_(lesson) {}

  [[nodiscard]] Words build_command(const fs::path& program) const {
    return Words{lesson_.compiler(), "-o", program} + Words(lesson_.sources.begin(), lesson_.sources.end());
  }

  [[nodiscard]] Words command_of(const Trial& trial) const { return Words{"./" + lesson_.program()} + trial.arguments; }
  [[nodiscard]] std::string typed(const Trial& trial) const {
    return report::command_line(Words{"headroom", "run"} + trial.options + Words{"--"} + command_of(trial));
  }

  /// Builds the sources in `folder` as the program `whose`. Gives the compiler's words if that fails.
  std::optional<std::string> build(const fs::path& folder, const std::string& whose) {
    Words command = build_command(program_of(whose)) + Words{"-lm"};
    if (lesson_.compiler() == "headroom-fort") command.push_back("-J" + supervisor_.scratch().string());
    const fs::path compiler = installed("bin") / command.front();
    const ChildEnd end = child(Streams::Captured, [&](const Reply& reply) {
      fs::current_path(folder);
      execv(compiler.c_str(), pointers_to(command).data());
      reply.refuse(fmt::format("cannot run '{}': {}", compiler.string(), std::strerror(errno)));
    });
    return end.status == 0 && end.signal == 0 ? std::nullopt : std::optional(end.output);
  }

  Attempt starter(const Trial& trial) { return own("starter", {}, trial); }
  Attempt solution(const Trial& trial) { return own("solution", lesson_.solved, trial); }

  /// Each run starts among fresh copies of the lesson's files, so the limits are the lesson's and not the learner's.
  Attempt run(const std::string& whose, const Trial& trial) {
    const fs::path folder = supervisor_.scratch() / fmt::format("run-{}", ++runs_);
    const fs::path json = supervisor_.scratch() / fmt::format("report-{}.json", runs_);
    learn::copy_files(lesson_.starter, lesson_.folder, folder);
    const ChildEnd end = child(Streams::Discarded, [&](const Reply& reply) {
      fs::current_path(folder);
      const Output output;
      CountedRun command;
      dispatch({&command},
               Words{"run", "--json", json} + trial.options + Words{"--", program_of(whose)} + trial.arguments);
      reply.answer(command.counter.output + '\0' + output.text());
    });
    if (!end.answer) throw UserError("the run was ended before it gave a report");
    const std::size_t middle = end.answer->find('\0');
    Attempt attempt{report_from_json(read_bytes(json, "temporary file", kLargestReport)),
                    end.answer->substr(middle + 1), learn::work_from(end.answer->substr(0, middle))};
    attempt.report.command = command_of(trial);
    if (attempt.report.folded) throw UserError("this machine has too little memory for the program's large blocks");
    return attempt;
  }

  /// A refusal, in the learner's terms.
  [[nodiscard]] std::string without_scratch(std::string message, const std::string& whose) const {
    const std::string path = program_of(whose);
    if (const std::size_t at = message.find(path); at != std::string::npos)
      message.replace(at, path.size(), lesson_.program());
    return message;
  }

 private:
  [[nodiscard]] fs::path program_of(const std::string& whose) const { return supervisor_.scratch() / whose; }

  ChildEnd child(Streams streams, const std::function<void(const Reply&)>& work) {
    const auto without_input = [&](const Reply& reply) {
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      work(reply);
    };
    ChildEnd end = supervisor_.interrupted() ? ChildEnd{} : supervisor_.run(without_input, streams);
    if (supervisor_.interrupted()) throw UserError("the check was interrupted");
    return end;
  }

  Attempt own(const std::string& whose, const learn::Paths& solved, const Trial& trial) {
    if (const fs::path sources = supervisor_.scratch() / (whose + "-sources"); !fs::exists(sources)) {
      learn::Paths others = lesson_.starter;
      std::erase_if(others, [&](const fs::path& file) { return std::ranges::count(solved, file) > 0; });
      learn::copy_files(others, lesson_.folder, sources);
      learn::copy_files(solved, lesson_.solution(), sources);
      if (const auto errors = build(sources, whose))
        throw UserError(fmt::format("the {} of {} does not compile:\n{}", whose, lesson_.name(), *errors));
    }
    try {
      return run(whose, trial);
    } catch (const UserError& error) {
      if (supervisor_.interrupted()) throw;
      throw UserError(fmt::format("the {} of {} cannot be run as '{}': {}", whose, lesson_.name(), typed(trial),
                                  without_scratch(error.what(), whose)));
    }
  }

  const learn::Lesson& lesson_;
  Supervisor supervisor_;
  int runs_ = 0;
};

constexpr const char* kLearner = "learner";

learn::Check check_run(Examiner& examiner, const Trial& trial, const learn::Lesson& lesson) {
  learn::Check check{examiner.typed(trial)};
  Attempt attempt;
  try {
    attempt = examiner.run(kLearner, trial);
  } catch (const UserError& error) {
    examiner.solution(trial); // If that is refused too, the learner is not at fault.
    check.problems = {{Problem::Kind::Failed, examiner.without_scratch(error.what(), kLearner)}};
    return check;
  }
  check.report = attempt.report;
  check.problems = learn::faults_in(attempt);
  if (!check.problems.empty()) return check;
  const Attempt solution = examiner.solution(trial);
  if (const auto faults = learn::faults_in(solution); !faults.empty())
    throw UserError(fmt::format("the solution of {} does not pass: {}", lesson.name(), faults.front().message));
  check.problems = learn::shortfalls(attempt, solution, lesson);
  return check;
}

} // namespace

std::vector<learn::Check> examine(const learn::Workspace& workspace) {
  const learn::Lesson& lesson = workspace.lesson;
  Examiner examiner(lesson);
  learn::Check build{report::command_line(examiner.build_command(lesson.program()))};
  for (const fs::path& file : workspace.changed_fixed_files())
    build.problems.push_back(
        {Problem::Kind::Changed, fmt::format("{} stands for what you cannot change; copy it back from {}",
                                             file.string(), (lesson.folder / file).string())});
  if (const auto errors = examiner.build(workspace.folder, kLearner))
    build.problems.push_back({Problem::Kind::Build, "the program does not compile:\n" + *errors});

  std::vector<learn::Check> checks{build};
  for (const Trial& trial : lesson.trials) {
    const std::optional<Report>& before = checks.back().report;
    if (!build.problems.empty() || (before && before->verdicts.at(0).outcome == Outcome::Incomplete)) break;
    checks.push_back(check_run(examiner, trial, lesson));
  }
  return checks;
}

Words verify(const learn::Lesson& lesson) {
  Examiner examiner(lesson);
  Words flaws;
  for (const Trial& trial : lesson.trials) {
    const Attempt starter = examiner.starter(trial);
    for (const std::string& flaw : learn::flaws(trial, starter, examiner.solution(trial), lesson))
      flaws.push_back(fmt::format("{}\n  {}", examiner.typed(trial), flaw));
  }
  return flaws;
}

} // namespace headroom::cli
