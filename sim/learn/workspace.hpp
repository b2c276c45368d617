// A learner's folder. Nothing here overwrites a learner's work. Everything here throws UserError.
#pragma once

#include "lesson.hpp"

namespace headroom::learn {

struct Workspace {
  std::filesystem::path folder;
  Lesson lesson;
  LessonProgress progress;

  /// Copies the starter into a folder that has none of its files. `course` holds the shipped lessons.
  static Workspace start(const std::string& lesson, const std::filesystem::path& folder,
                         const std::filesystem::path& course);
  /// `lesson`, unless it is empty, stands for the one that the folder names.
  static Workspace open(const std::filesystem::path& folder, const std::string& lesson,
                        const std::filesystem::path& course);

  /// Gives the hints taken so far, with one more if there is one.
  Words take_hint();

  struct Replaced {
    std::filesystem::path file;
    std::filesystem::path kept_as; ///< Empty if the learner had no other text there.
  };
  std::vector<Replaced> take_solution();

  /// The fixed files that are not as the lesson has them, line ends aside.
  [[nodiscard]] Paths changed_fixed_files() const;

 private:
  void save() const;
};

/// Copies `files` between two folders. The copies can be written, whatever the mode of the originals.
void copy_files(const Paths& files, const std::filesystem::path& from, const std::filesystem::path& to);

} // namespace headroom::learn
