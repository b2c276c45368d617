// Builds and runs the programs of a lesson, outside the learner's folder. Everything here throws UserError.
#pragma once

#include "grade.hpp"

namespace headroom::learn {

/// Does `headroom run ARGUMENTS` in this process, with `observer` added. The command-line layer provides it.
using ObservedRun = void (*)(const Words& arguments, RunObserver& observer);

/// The build, then each of the lesson's runs. It stops after a failed build, or a run that was cut short.
std::vector<Check> check_workspace(const Workspace& workspace, ObservedRun run_observed);

/// What is wrong with a lesson: nothing, if the starter gives the findings that it names and the solution passes.
Words verify_lesson(const Lesson& lesson, ObservedRun run_observed);

} // namespace headroom::learn
