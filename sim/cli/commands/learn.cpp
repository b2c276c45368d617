#include "sim/cli/options/live_run.hpp"
#include "sim/cli/parsing/command.hpp"
#include "sim/core/support/installation.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/learn/lesson_runner.hpp"
#include "sim/profiles/values.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/output_file.hpp"
#include "sim/report/terminal/text_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <unistd.h>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;
using learn::Workspace;
using report::printable;
using report::TextStyle;

constexpr int kUnsolved = 1;
constexpr process::Seconds kLessonTimeout{20};
constexpr const char* kVerbs = R"(VERB
  list [COURSE]       name the lessons, or those in a folder of your own
  start NAME [DIR]    copy a lesson into a folder; NAME may be its number, or a lesson's own folder
  check [DIR]         build and run your program; exits 0 only if the lesson is solved
  hint [DIR]          give one more hint
  solution [DIR]      put the solved program there, and keep yours beside it
  verify [NAME...]    for authors: the starter gives its finding, and the solution none)";

fs::path course() { return data_folder("docs") / "lessons"; }

std::string shell_word(const fs::path& path) { return printable(report::command_line({path})); }

/// Wraps the first line of `text`. The others stay as they are: a compiler's, or the code in a hint.
void show(report::TextLayout& layout, const report::TextCell& lead, const std::string& text) {
  std::istringstream lines(text);
  std::string line;
  std::getline(lines, line);
  layout.paragraph(lead, printable(line));
  while (std::getline(lines, line)) layout.line(std::string(lead.text.size(), ' ') + printable(line));
}

/// How to go on from a solved lesson.
std::string next_step(const Workspace& solved) {
  const learn::Lesson& lesson = solved.lesson;
  if (access(lesson.folder.parent_path().c_str(), R_OK) != 0) return "";
  const Paths all = learn::lessons_in(lesson.folder.parent_path());
  const auto next = std::ranges::find(all, lesson.folder);
  if (next == all.end() || next + 1 == all.end()) return "That was the last lesson.";
  return fmt::format("Next: {}headroom learn start {}", solved.folder == "." ? "cd ..; " : "",
                     shell_word(next[1].parent_path() == course() ? next[1].filename() : next[1]));
}

/// `headroom run` for a lesson: with an observer, and a timeout unless the lesson gives another.
class ObservedRunCommand : public Command {
 public:
  explicit ObservedRunCommand(RunObserver& observer) {
    live_.settings.timeout = kLessonTimeout;
    live_.settings.observers = {&observer};
  }

  Syntax syntax() override {
    Syntax syntax{"run", "", "", true};
    live_.add_layout_to(syntax.options);
    live_.add_to(syntax.options);
    return syntax;
  }

  int run(const Words& operands) override { return live_.execute(operands); }

 private:
  LiveRun live_;
};

void run_observed(const Words& arguments, RunObserver& observer) {
  ObservedRunCommand command(observer);
  dispatch({&command}, Words{"run"} + arguments);
}

class LearnCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"learn", "Take a course on what MPI's calls cost", kVerbs};
    syntax.options = {
        {"--json", "FILE", "check: write the result as JSON, for grading", [this](OptionValue text) { json_ = text; }},
        {"--lesson", "NAME", "check, hint, solution: this lesson, whichever the folder names",
         [this](OptionValue text) { lesson_ = text; }}};
    syntax.choices = [](const Words& operands) {
      if (operands != Words{"start"}) return operands.empty() ? verb_names() : Words{};
      Words lessons;
      for (const fs::path& folder : learn::lessons_in(course())) lessons.push_back(folder.filename());
      return lessons;
    };
    return syntax;
  }

  int run(const Words& operands) override {
    const Verb verb = verbs()[operands.empty() ? 0 : profiles::choose(operands.front(), verb_names(), "verb")];
    if (!operands.empty()) words_.assign(operands.begin() + 1, operands.end());
    if (words_.size() > verb.most)
      throw UserError(fmt::format("'{}' is one word too many; see 'headroom learn --help'", words_[verb.most]));
    if (std::ranges::count(words_, "") > 0) throw UserError("a name is empty");
    if (json_ && verb.name != "check") throw UserError("--json goes with 'headroom learn check'");
    if (!lesson_.empty() && verb.name != "check" && verb.name != "hint" && verb.name != "solution")
      throw UserError("--lesson goes with check, hint and solution");

    const bool json_is_output = json_ == "-" || json_ == "/dev/stdout";
    terminal_ = Terminal::of(json_is_output ? STDERR_FILENO : STDOUT_FILENO);
    layout_ = report::TextLayout(terminal_);
    const int code = (this->*verb.run)();
    if (operands.empty()) {
      layout_.gap();
      layout_.line("Begin with 'headroom learn start 1'. 'headroom learn --help' has the other verbs.");
    }
    (json_is_output ? std::cerr : std::cout) << layout_.text();
    return code;
  }

 private:
  struct Verb {
    std::string name;
    std::size_t most;
    int (LearnCommand::*run)();
  };

  static std::vector<Verb> verbs() {
    return {{"list", 1, &LearnCommand::list},         {"start", 2, &LearnCommand::start},
            {"check", 1, &LearnCommand::check},       {"hint", 1, &LearnCommand::hint},
            {"solution", 1, &LearnCommand::solution}, {"verify", SIZE_MAX, &LearnCommand::verify}};
  }

  static Words verb_names() {
    Words names;
    for (const Verb& verb : verbs()) names.push_back(verb.name);
    return names;
  }

  [[nodiscard]] Workspace workspace() const {
    return Workspace::open(words_.empty() ? "." : words_[0], lesson_, course());
  }

  int list() {
    const Paths folders = learn::lessons_in(words_.empty() ? course() : fs::path(words_[0]));
    std::size_t width = 0;
    for (const fs::path& folder : folders) width = std::max(width, folder.filename().string().size());
    for (const fs::path& folder : folders)
      layout_.line(
          printable(fmt::format("{:<{}}  {}", folder.filename().string(), width, learn::read_lesson(folder).title)));
    return 0;
  }

  int start() {
    if (words_.empty()) throw UserError("which lesson? 'headroom learn list' names them");
    const Workspace made = Workspace::start(words_[0], words_.size() > 1 ? words_[1] : "", course());
    layout_.line(layout_.styled(TextStyle::Bold, printable(made.lesson.name() + ": " + made.lesson.title)));
    layout_.gap();
    layout_.table("ll", {{{{"cd " + shell_word(made.folder)}}},
                         {{{fmt::format("less {}", learn::kPage)}, {"the lesson", TextStyle::Faint}}},
                         {{{"headroom learn check"}, {"when you have repaired the program", TextStyle::Faint}}},
                         {{{"headroom learn hint"}, {"if you are stuck", TextStyle::Faint}}}});
    return 0;
  }

  template <class Write> void with_json(Write write) const {
    try {
      if (json_) write(report::OutputFile(*json_));
    } catch (const std::system_error& error) {
      throw UserError(fmt::format("cannot write the --json result to '{}': {}", *json_, error.code().message()));
    }
  }

  int check() {
    const Workspace mine = workspace();
    with_json([&](const report::OutputFile& file) {
      file.check();
      for (const fs::path& own : mine.lesson.starter)
        if (file.would_replace(report::OutputFile(mine.folder / own)))
          throw UserError(fmt::format("--json: '{}' is one of the lesson's files", *json_));
    });
    const std::vector<learn::Check> checks = learn::check_workspace(mine, run_observed);
    with_json([&](const report::OutputFile& file) { file.write(learn::grade_json(mine, checks)); });

    // The report of the first failed run is printed first, so that the list of checks stays on the screen.
    const auto failed = std::ranges::find_if(checks, [](const auto& check) { return !check.problems.empty(); });
    if (failed != checks.end() && failed->report && failed->problems.front().kind < learn::ProblemKind::Result) {
      layout_.line(render_terminal(*failed->report, terminal_));
    }
    for (const learn::Check& check : checks) {
      const bool passed = check.problems.empty();
      layout_.line(layout_.styled(passed ? TextStyle::Green : TextStyle::Red, passed ? "ok    " : "FAIL  ") +
                   printable(check.command));
      for (const learn::Problem& problem : check.problems) show(layout_, {"      "}, problem.message);
    }
    layout_.gap();
    if (failed != checks.end()) {
      layout_.paragraph({"not solved yet: ", TextStyle::Red}, "'headroom learn hint' gives a hint.");
      return kUnsolved;
    }
    layout_.line(layout_.styled(TextStyle::Green, "solved: ") + printable(mine.lesson.name()) + ". " + next_step(mine));
    return 0;
  }

  int hint() {
    Workspace mine = workspace();
    const Words hints = mine.take_hint();
    for (std::size_t i = 0; i < hints.size(); ++i) {
      layout_.gap();
      show(layout_, {fmt::format("hint {} of {}: ", i + 1, mine.lesson.hints.size()), TextStyle::Bold}, hints[i]);
    }
    layout_.gap();
    layout_.line(hints.size() < mine.lesson.hints.size() ? "Ask again for the next."
                                                         : "That is all. 'headroom learn solution' shows a repair.");
    return 0;
  }

  int solution() {
    Workspace mine = workspace();
    const auto replaced = mine.take_solution();
    if (replaced.empty()) layout_.line("The solution is there already.");
    for (const auto& [file, kept_as] : replaced) {
      const std::string theirs = shell_word((mine.folder / file).lexically_normal());
      layout_.line(fmt::format("{} is now the solution's.", theirs));
      if (!kept_as.empty())
        layout_.line(fmt::format("Yours is beside it: diff {} {}",
                                 shell_word((mine.folder / kept_as).lexically_normal()), theirs));
    }
    return 0;
  }

  int verify() {
    Paths folders = words_.empty() ? learn::lessons_in(course()) : Paths{};
    for (const std::string& word : words_) folders.push_back(learn::find_lesson(word, course()));
    int code = 0;
    for (const fs::path& folder : folders) {
      const Words flaws = learn::verify_lesson(learn::read_lesson(folder), run_observed);
      report::TextLayout lines(terminal_);
      lines.line(lines.styled(flaws.empty() ? TextStyle::Green : TextStyle::Red, flaws.empty() ? "ok    " : "FAIL  ") +
                 printable(folder.filename().string()));
      for (const std::string& flaw : flaws) show(lines, {"      "}, flaw);
      std::cout << lines.text() << std::flush;
      if (!flaws.empty()) code = kUnsolved;
    }
    return code;
  }

  Words words_;
  std::optional<std::string> json_;
  std::string lesson_;
  Terminal terminal_;
  report::TextLayout layout_{terminal_};
};

} // namespace

Command& learn_command() {
  static LearnCommand command;
  return command;
}

} // namespace headroom::cli
