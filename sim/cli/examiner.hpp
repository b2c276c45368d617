// Builds and runs the programs of a lesson, outside the learner's folder. All throws UserError.
#pragma once

#include "sim/learn/grade.hpp"

namespace headroom::cli {

/// The build, and then each trial that is worth running.
std::vector<learn::Check> examine(const learn::Workspace& workspace);

/// What is wrong with a lesson: nothing, if the starter gives the findings that it names and the solution passes.
learn::Words verify(const learn::Lesson& lesson);

} // namespace headroom::cli
