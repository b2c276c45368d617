#include "command.hpp"
#include "examiner.hpp"
#include "installation.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/profiles/values.hpp"
#include "sim/report/output_file.hpp"
#include "sim/report/printable.hpp"
#include "sim/report/screen.hpp"
#include "sim/report/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <unistd.h>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;
using learn::Workspace;
using report::Ink;
using report::printable;

constexpr int kUnsolved = 1;
constexpr const char* kVerbs = R"(VERB
  list [COURSE]       name the lessons, or those in a folder of your own
  start NAME [DIR]    copy a lesson into a folder; NAME may be its number, or a lesson's own folder
  check [DIR]         build and run your program; exits 0 only if the lesson is solved
  hint [DIR]          give one more hint
  solution [DIR]      put the solved program there, and keep yours beside it
  verify [NAME...]    for authors: the starter gives its finding, and the solution none)";

fs::path course() { return data_folder("docs") / "lessons"; }

std::string shell_word(const fs::path& path) { return printable(report::command_line({path})); }

/// Lines that follow the first stay as they are: a compiler's, or the code in a hint.
void show(report::Screen& screen, const report::Cell& lead, const std::string& text) {
  std::istringstream lines(text);
  std::string line;
  std::getline(lines, line);
  screen.paragraph(lead, printable(line));
  while (std::getline(lines, line)) screen.line(std::string(lead.text.size(), ' ') + printable(line));
}

/// How to go on from a solved lesson.
std::string next_step(const Workspace& solved) {
  const learn::Lesson& lesson = solved.lesson;
  if (access(lesson.folder.parent_path().c_str(), R_OK) != 0) return "";
  const learn::Paths all = learn::lessons_in(lesson.folder.parent_path());
  const auto next = std::ranges::find(all, lesson.folder);
  if (next == all.end() || next + 1 == all.end()) return "That was the last lesson.";
  return fmt::format("Next: {}headroom learn start {}", solved.folder == "." ? "cd ..; " : "",
                     shell_word(next[1].parent_path() == course() ? next[1].filename() : next[1]));
}

class Learn : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"learn", "Take a course on what MPI's calls cost", kVerbs};
    syntax.options = {{"--json", "FILE", "check: write the result as JSON, for grading",
                       [this](const std::string& text) { json_ = text; }},
                      {"--lesson", "NAME", "check, hint, solution: this lesson, whichever the folder names",
                       [this](const std::string& text) { lesson_ = text; }}};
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
    screen_ = report::Screen(terminal_);
    const int code = (this->*verb.run)();
    if (operands.empty()) {
      screen_.gap();
      screen_.line("Begin with 'headroom learn start 1'. 'headroom learn --help' has the other verbs.");
    }
    (json_is_output ? std::cerr : std::cout) << screen_.text();
    return code;
  }

 private:
  struct Verb {
    std::string name;
    std::size_t most;
    int (Learn::*run)();
  };

  static std::vector<Verb> verbs() {
    return {{"list", 1, &Learn::list}, {"start", 2, &Learn::start},       {"check", 1, &Learn::check},
            {"hint", 1, &Learn::hint}, {"solution", 1, &Learn::solution}, {"verify", SIZE_MAX, &Learn::verify}};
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
    const learn::Paths folders = learn::lessons_in(words_.empty() ? course() : fs::path(words_[0]));
    std::size_t width = 0;
    for (const fs::path& folder : folders) width = std::max(width, folder.filename().string().size());
    for (const fs::path& folder : folders)
      screen_.line(
          printable(fmt::format("{:<{}}  {}", folder.filename().string(), width, learn::read_lesson(folder).title)));
    return 0;
  }

  int start() {
    if (words_.empty()) throw UserError("which lesson? 'headroom learn list' names them");
    const Workspace made = Workspace::start(words_[0], words_.size() > 1 ? words_[1] : "", course());
    screen_.line(screen_.paint(Ink::Bold, printable(made.lesson.name() + ": " + made.lesson.title)));
    screen_.gap();
    screen_.table("ll", {{{{"cd " + shell_word(made.folder)}}},
                         {{{fmt::format("less {}", learn::kPage)}, {"the lesson", Ink::Faint}}},
                         {{{"headroom learn check"}, {"when you have repaired the program", Ink::Faint}}},
                         {{{"headroom learn hint"}, {"if you are stuck", Ink::Faint}}}});
    return 0;
  }

  template <class Use> void with_json(Use use) const {
    try {
      if (json_) use(report::OutputFile(*json_));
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
    const std::vector<learn::Check> checks = examine(mine);
    with_json([&](const report::OutputFile& file) { file.write(learn::grade_json(mine, checks)); });

    // The first report that has something to tell comes first, so that the verdicts end up in sight.
    const auto failed = std::ranges::find_if(checks, [](const auto& check) { return !check.problems.empty(); });
    if (failed != checks.end() && failed->report && failed->problems.front().kind < learn::Problem::Kind::Result) {
      screen_.line(render_terminal(*failed->report, terminal_));
    }
    for (const learn::Check& check : checks) {
      const bool passed = check.problems.empty();
      screen_.line(screen_.paint(passed ? Ink::Green : Ink::Red, passed ? "ok    " : "FAIL  ") +
                   printable(check.command));
      for (const learn::Problem& problem : check.problems) show(screen_, {"      "}, problem.message);
    }
    screen_.gap();
    if (failed != checks.end()) {
      screen_.paragraph({"not solved yet: ", Ink::Red}, "'headroom learn hint' gives a hint.");
      return kUnsolved;
    }
    screen_.line(screen_.paint(Ink::Green, "solved: ") + printable(mine.lesson.name()) + ". " + next_step(mine));
    return 0;
  }

  int hint() {
    Workspace mine = workspace();
    const Words hints = mine.take_hint();
    for (std::size_t i = 0; i < hints.size(); ++i) {
      screen_.gap();
      show(screen_, {fmt::format("hint {} of {}: ", i + 1, mine.lesson.hints.size()), Ink::Bold}, hints[i]);
    }
    screen_.gap();
    screen_.line(hints.size() < mine.lesson.hints.size() ? "Ask again for the next."
                                                         : "That is all. 'headroom learn solution' shows a repair.");
    return 0;
  }

  int solution() {
    Workspace mine = workspace();
    const auto replaced = mine.take_solution();
    if (replaced.empty()) screen_.line("The solution is there already.");
    for (const auto& [file, kept_as] : replaced) {
      const std::string theirs = shell_word((mine.folder / file).lexically_normal());
      screen_.line(fmt::format("{} is now the solution's.", theirs));
      if (!kept_as.empty())
        screen_.line(fmt::format("Yours is beside it: diff {} {}",
                                 shell_word((mine.folder / kept_as).lexically_normal()), theirs));
    }
    return 0;
  }

  int verify() {
    learn::Paths folders = words_.empty() ? learn::lessons_in(course()) : learn::Paths{};
    for (const std::string& word : words_) folders.push_back(learn::find_lesson(word, course()));
    int code = 0;
    for (const fs::path& folder : folders) {
      const Words flaws = cli::verify(learn::read_lesson(folder));
      report::Screen lines(terminal_);
      lines.line(lines.paint(flaws.empty() ? Ink::Green : Ink::Red, flaws.empty() ? "ok    " : "FAIL  ") +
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
  report::Screen screen_{terminal_};
};

} // namespace

Command& learn_command() {
  static Learn command;
  return command;
}

} // namespace headroom::cli
