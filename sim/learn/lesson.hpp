// A lesson is a folder: lesson.toml, solution/, and the files that a learner gets. Everything here throws UserError.
#pragma once

#include "sim/core/support/words.hpp"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace headroom::learn {

inline constexpr const char* kPage = "README.md";

/// One `headroom run` of the program.
struct LessonRun {
  Words options{};
  Words arguments{};
  /// What the starter gives: a code's name, or nothing. For a leak, the call is that of the forecast.
  std::string finding{};
  std::string call{};
  std::optional<std::int64_t> call_index{};
};

struct Lesson {
  std::filesystem::path folder;
  std::string title{};
  Words hints{};
  Paths starter{};           ///< The files that a learner gets. These paths are all relative.
  Paths solved{};            ///< The files of solution/.
  Paths sources{};           ///< What is compiled. The first names the program.
  Paths fixed{};             ///< What the learner may not change.
  std::vector<Words> keep{}; ///< The program must still make at least one call of each list.
  std::vector<LessonRun> runs{};

  [[nodiscard]] std::string name() const { return folder.filename(); }
  [[nodiscard]] std::filesystem::path solution() const { return folder / "solution"; }
  [[nodiscard]] std::string program() const { return sources.front().stem(); }
  /// "headroom-cc", or the wrapper of another language.
  [[nodiscard]] std::string compiler() const;
};

Lesson read_lesson(const std::filesystem::path& folder);
bool is_lesson(const std::filesystem::path& folder);
/// The lesson folders in a course, by name.
Paths lessons_in(const std::filesystem::path& course);
/// `word` is a lesson of the course by its name, its number or its name without the number, or else a folder.
std::filesystem::path find_lesson(const std::string& word, const std::filesystem::path& course);

/// What the file .lesson in a learner's folder records.
struct LessonProgress {
  std::string lesson{}; ///< As `find_lesson` takes it.
  std::int64_t hints = 0;
  bool solution = false;
};
LessonProgress read_progress(const std::filesystem::path& file);
std::string progress_text(const LessonProgress& progress);

} // namespace headroom::learn
