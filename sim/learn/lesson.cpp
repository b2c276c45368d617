#include "lesson.hpp"

#include "sim/core/support/spelling.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/profiles/toml_file.hpp"
#include "sim/profiles/values.hpp"
#include "sim/report/common/codes.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace headroom::learn {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLessonFile = "lesson.toml";

/// Empty for a file that is no source.
std::string compiler_for(const fs::path& file) {
  const std::string suffix = lowered(file.extension().string());
  if (suffix == ".cpp" || suffix == ".cc" || suffix == ".cxx") return "headroom-c++";
  if (suffix == ".f90" || suffix == ".f") return "headroom-fort";
  return suffix == ".c" ? "headroom-cc" : "";
}

/// The files below `folder`, without hidden ones, lesson.toml and solution/.
Paths files_in(const fs::path& folder) {
  Paths files;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    const fs::path file = entry->path().lexically_relative(folder);
    if (file == "solution" || file == kLessonFile || file.filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    else if (entry->is_regular_file())
      files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

Words words_of(const std::string& text) {
  Words words;
  std::istringstream stream(boost::replace_all_copy(text, "\u00a0", " ")); // As copied from a web page.
  for (std::string word; !(stream >> std::ws).eof(); words.push_back(word))
    if (!(stream >> std::quoted(word))) throw UserError("a quote is not closed");
  return words;
}

std::string finding_named(const std::string& typed) {
  Words names;
  for (const report::FindingCode& code : report::codes()) {
    if (profiles::same_name(typed, code.id)) return std::string(code.name);
    names.emplace_back(code.name);
  }
  return names[profiles::choose(typed, names, "finding")];
}

class LessonReader : public profiles::TomlReader {
 public:
  using TomlReader::TomlReader;

  void read(Lesson& lesson) {
    const TomlEntries table = entries(root(), {"title", "hints", "sources", "fixed", "keep", "run"});
    for (const char* key : {"title", "hints", "run"})
      if (!table.contains(key)) throw UserError(fmt::format("'{}' is missing", key));
    lesson.title = boost::trim_copy(text(table, "title"));
    if (lesson.title.empty()) throw UserError("'title' is empty");
    for (const std::string& hint : texts(table, "hints")) lesson.hints.push_back(boost::trim_copy(hint));
    if (lesson.hints.empty()) throw UserError("a lesson needs a hint");
    lesson.fixed = files(table, "fixed", lesson);
    lesson.sources = files(table, "sources", lesson);
    for (const fs::path& file : lesson.starter)
      if (!table.contains("sources") && !compiler_for(file).empty()) lesson.sources.push_back(file);
    if (lesson.sources.empty() || lesson.compiler().empty())
      throw UserError("the lesson has no C, C++ or Fortran source, or 'sources' does not start with one");
    for (const std::string& calls : texts(table, "keep")) {
      std::erase(lesson.keep.emplace_back(words_of(calls)), "or");
      if (lesson.keep.back().empty()) throw UserError("an entry of 'keep' names no call");
    }
    for (const toml::node& run : as<toml::array>(*table.at("run"), "each run to start with [[run]]"))
      lesson.runs.push_back(lesson_run(run));
    if (std::ranges::all_of(lesson.runs, &std::string::empty, &LessonRun::finding))
      throw UserError("no [[run]] says which 'finding' the starter gives");
  }

  LessonProgress progress() {
    const TomlEntries table = entries(root(), {"lesson", "hints", "solution"});
    LessonProgress progress{text(table, "lesson"), number(table, "hints", 0).value_or(0)};
    if (progress.lesson.empty()) throw UserError("'lesson' is missing");
    if (table.contains("solution")) progress.solution = as<bool>(*table.at("solution"), "true or false").get();
    return progress;
  }

 private:
  std::optional<std::int64_t> number(const TomlEntries& table, const std::string& key, std::int64_t least) {
    if (!table.contains(key)) return std::nullopt;
    const std::string expected = fmt::format("'{}' to be a whole number from {} on", key, least);
    const std::int64_t value = as<std::int64_t>(*table.at(key), expected).get();
    if (value < least) throw UserError("expected " + expected);
    return value;
  }

  Paths files(const TomlEntries& table, const std::string& key, const Lesson& lesson) {
    const Words known(lesson.starter.begin(), lesson.starter.end());
    Paths chosen;
    for (const std::string& name : texts(table, key)) {
      const bool exact = std::ranges::count(known, name) > 0;
      chosen.emplace_back(exact ? name : known[profiles::choose(name, known, "file")]);
    }
    return chosen;
  }

  LessonRun lesson_run(const toml::node& node) {
    const TomlEntries table = entries(node, {"options", "arguments", "finding", "call", "call_index"});
    if (!table.contains("options")) throw UserError("a run needs 'options', such as \"-n 2 --profile mpich\"");
    LessonRun lesson_run{.options = words_of(text(table, "options")),
                         .arguments = words_of(text(table, "arguments")),
                         .call = boost::trim_copy(text(table, "call")),
                         .call_index = number(table, "call_index", 1)};
    if (table.contains("finding")) lesson_run.finding = finding_named(boost::trim_copy(text(table, "finding")));
    if (lesson_run.finding.empty() && (!lesson_run.call.empty() || lesson_run.call_index))
      throw UserError("'call' and 'call_index' go with 'finding'");
    return lesson_run;
  }
};

} // namespace

std::string Lesson::compiler() const { return compiler_for(sources.front()); }

bool is_lesson(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kLessonFile, ignored);
}

Lesson read_lesson(const fs::path& folder) {
  Lesson lesson{.folder = folder, .starter = files_in(folder)};
  LessonReader reader(folder / kLessonFile, "lesson");
  reader.locating([&] { reader.read(lesson); });
  const auto lacks = [&](std::string_view what) {
    return UserError(fmt::format("the lesson '{}' has no {}", folder.string(), what));
  };
  if (std::ranges::count(lesson.starter, kPage) == 0) throw lacks(kPage);
  if (fs::is_directory(lesson.solution())) lesson.solved = files_in(lesson.solution());
  if (lesson.solved.empty()) throw lacks("file in solution/");
  for (const fs::path& file : lesson.solved)
    if (std::ranges::count(lesson.starter, file) == 0 || std::ranges::count(lesson.fixed, file) > 0)
      throw lacks(
          fmt::format("file {0} that a learner may change, and that solution/{0} could replace", file.string()));
  return lesson;
}

Paths lessons_in(const fs::path& course) {
  Paths folders;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(course, error))
    if (is_lesson(entry.path())) folders.push_back(entry.path());
  if (folders.empty())
    throw UserError(fmt::format("there are no lessons in '{}': {}", course.string(),
                                error ? error.message() : "no folder in it has a lesson.toml"));
  std::ranges::sort(folders, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return folders;
}

fs::path find_lesson(const std::string& word, const fs::path& course) {
  Words names;
  for (const fs::path& folder : lessons_in(course)) {
    const std::string name = folder.filename();
    const std::string number = name.substr(0, name.find('-'));
    const std::string topic = name.substr(name.find('-') + 1);
    if (profiles::same_name(word, name) || profiles::same_name(word, topic) || word == number || '0' + word == number)
      return folder;
    names.insert(names.end(), {name, topic});
  }
  if (!word.empty() && is_lesson(word)) return fs::canonical(word);
  if (word.find('/') != std::string::npos)
    throw UserError(fmt::format("there is no lesson in '{}': it has no {}", word, kLessonFile));
  const std::string help = did_you_mean(word, names);
  throw UserError(
      fmt::format("there is no lesson '{}'{}", word, help.empty() ? "; 'headroom learn list' names them" : help));
}

LessonProgress read_progress(const fs::path& file) {
  LessonReader reader(file, "bookmark");
  return reader.locating([&] { return reader.progress(); });
}

std::string progress_text(const LessonProgress& progress) {
  std::ostringstream text;
  text << toml::table{{"lesson", progress.lesson}, {"hints", progress.hints}, {"solution", progress.solution}} << '\n';
  return text.str();
}

} // namespace headroom::learn
