// Whether a learner's runs solve a lesson, and whether a lesson's own runs are as it says.
#pragma once

#include "work.hpp"
#include "workspace.hpp"

namespace headroom::learn {

/// The result of one LessonRun.
struct LessonRunResult {
  Report report{};
  std::string output{};
  WorkCounts work{};
};

enum class ProblemKind : std::uint8_t { Changed, Build, Finding, Failed, Result, Work };

struct Problem {
  ProblemKind kind = ProblemKind::Failed;
  std::string message{};
};

/// One graded step: the build, or one run.
struct Check {
  std::string command; ///< As the learner would type it.
  std::vector<Problem> problems{};
  std::optional<Report> report{};
};

/// A problem if the program hit a limit, leaks, or did not end well.
std::vector<Problem> failures_in(const LessonRunResult& attempt);
/// Problems if the program does not print what the solution prints, or does less work.
std::vector<Problem> shortfalls(const LessonRunResult& attempt, const LessonRunResult& solution, const Lesson& lesson);
/// What is wrong with the lesson itself in this run.
Words flaws(const LessonRun& lesson_run, const LessonRunResult& starter, const LessonRunResult& solution,
            const Lesson& lesson);

bool is_solved(const std::vector<Check>& checks);
std::string grade_json(const Workspace& workspace, const std::vector<Check>& checks);

} // namespace headroom::learn

template <>
inline constexpr auto headroom::kNames<headroom::learn::ProblemKind> = words("changed", "build", "finding", "failed",
                                                                             "result", "work");
