// A report on a recording of several launches.
#pragma once

#include "sim/core/verdict.hpp"

namespace headroom::report {

/// "launch 2 of 3: ./solver input on 4 ranks"
std::string launch_heading(const Report& report, int launch);
/// Without the notes, which are of all.
Report of_launch(const Report& report, int launch);
/// For formats with one list of verdicts: each profile's name tells the launch, and the notes tell what that is.
Report with_launches_in_names(Report report);

} // namespace headroom::report
