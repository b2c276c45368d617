#include "workspace.hpp"

#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/output_file.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::learn {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgressFile = ".lesson";
constexpr std::size_t kLargestFile = std::size_t{64} << 20;

/// Whether something exists at `path`, even a dangling link.
bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::string bytes_of(const fs::path& file) { return read_bytes(file, "file", kLargestFile); }

template <class Action> void writing(const fs::path& file, Action action) {
  try {
    action();
  } catch (const std::system_error& error) {
    throw UserError(fmt::format("cannot write '{}': {}", file.string(), error.code().message()));
  }
}

void write(const fs::path& file, const std::string& text) {
  writing(file, [&] {
    fs::create_directories(file.parent_path());
    report::OutputFile(file).write(text);
  });
}

} // namespace

void copy_files(const Paths& files, const fs::path& from, const fs::path& to) {
  for (const fs::path& file : files) {
    writing(to / file, [&] {
      fs::create_directories((to / file).parent_path());
      fs::copy_file(from / file, to / file);
      fs::permissions(to / file, fs::perms::owner_write, fs::perm_options::add);
    });
  }
}

Workspace Workspace::start(const std::string& lesson, const fs::path& folder, const fs::path& course) {
  const fs::path found = find_lesson(lesson, course);
  // A shipped lesson goes by its name, so that the folder works wherever headroom is installed.
  Workspace workspace{folder.empty() ? found.filename() : folder,
                      read_lesson(found),
                      {found.parent_path() == course ? found.filename() : found}};
  Paths files = workspace.lesson.starter;
  files.emplace_back(kProgressFile);
  for (const fs::path& file : files)
    if (is_taken(workspace.folder / file))
      throw UserError(fmt::format("'{}' exists, and nothing is overwritten; start in another folder",
                                  (workspace.folder / file).string()));
  try {
    copy_files(workspace.lesson.starter, found, workspace.folder);
    workspace.save();
  } catch (const UserError&) {
    std::error_code ignored;
    for (const fs::path& file : files) fs::remove(workspace.folder / file, ignored);
    throw;
  }
  return workspace;
}

Workspace Workspace::open(const fs::path& folder, const std::string& lesson, const fs::path& course) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) throw UserError(fmt::format("there is no folder '{}'", folder.string()));
  const bool marked = is_taken(folder / kProgressFile);
  if (!marked && lesson.empty())
    throw UserError(fmt::format("no lesson was started in '{}'; name the folder that 'headroom learn start' made, or "
                                "the lesson with --lesson",
                                folder.string()));
  const LessonProgress progress = marked ? read_progress(folder / kProgressFile) : LessonProgress{lesson};
  return {folder, read_lesson(find_lesson(lesson.empty() ? progress.lesson : lesson, course)), progress};
}

void Workspace::save() const { write(folder / kProgressFile, progress_text(progress)); }

Words Workspace::take_hint() {
  progress.hints = std::min(progress.hints, std::ssize(lesson.hints) - 1) + 1;
  save();
  return {lesson.hints.begin(), lesson.hints.begin() + progress.hints};
}

std::vector<Workspace::Replaced> Workspace::take_solution() {
  if (fs::equivalent(folder, lesson.folder)) throw UserError("this is the lesson itself; start it in another folder");
  progress.solution = true;
  save();
  std::vector<Replaced> all;
  const auto replace = [&](const fs::path& file, const fs::path& from) {
    const std::string text = bytes_of(from / file);
    const bool is_there = fs::is_regular_file(folder / file);
    if (is_there && bytes_of(folder / file) == text) return;
    Replaced& replaced = all.emplace_back(Replaced{file, {}});
    if (is_taken(folder / file)) {
      replaced.kept_as = file.string() + ".mine";
      for (int copy = 2; is_taken(folder / replaced.kept_as); ++copy)
        replaced.kept_as = fmt::format("{}.mine.{}", file.string(), copy);
      writing(folder / replaced.kept_as, [&] { fs::rename(folder / file, folder / replaced.kept_as); });
    }
    write(folder / file, text);
  };
  // The solution builds only with the starter's other sources as shipped, so those are restored too.
  for (const fs::path& file : lesson.starter) {
    const bool is_solved = std::ranges::count(lesson.solved, file) > 0;
    const bool is_code = std::ranges::count(lesson.sources, file) + std::ranges::count(lesson.fixed, file) > 0 ||
                         file.extension().string().starts_with(".h");
    if (is_solved || is_code) replace(file, is_solved ? lesson.solution() : lesson.folder);
  }
  return all;
}

Paths Workspace::changed_fixed_files() const {
  const auto text_of = [](const fs::path& file) {
    std::string text = bytes_of(file);
    std::erase(text, '\r');
    return text;
  };
  Paths changed;
  for (const fs::path& file : lesson.fixed)
    if (!fs::is_regular_file(folder / file) || text_of(folder / file) != text_of(lesson.folder / file))
      changed.push_back(file);
  return changed;
}

} // namespace headroom::learn
