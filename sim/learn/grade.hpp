// Whether a learner's runs solve a lesson, and whether a lesson's own runs are as it says.
#pragma once

#include "work.hpp"
#include "workspace.hpp"

namespace headroom::learn {

/// What came of one trial.
struct Attempt {
  Report report{};
  std::string output{};
  Work work{};
};

struct Problem {
  enum class Kind : std::uint8_t { Changed, Build, Finding, Failed, Result, Work };

  Kind kind = Kind::Failed;
  std::string message{};
};

struct Check {
  std::string command; ///< As the learner would type it.
  std::vector<Problem> problems{};
  std::optional<Report> report{};
};

/// The program hit a limit, leaks, or did not end well.
std::vector<Problem> faults_in(const Attempt& attempt);
/// It does not print what the solution prints, or does less.
std::vector<Problem> shortfalls(const Attempt& attempt, const Attempt& solution, const Lesson& lesson);
/// What is wrong with the lesson itself in this trial.
Words flaws(const Trial& trial, const Attempt& starter, const Attempt& solution, const Lesson& lesson);

bool is_solved(const std::vector<Check>& checks);
std::string grade_json(const Workspace& workspace, const std::vector<Check>& checks);

} // namespace headroom::learn

template <>
inline constexpr auto headroom::kNames<headroom::learn::Problem::Kind> = words("changed", "build", "finding", "failed",
                                                                               "result", "work");
