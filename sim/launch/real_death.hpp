#pragma once

#include "sim/core/verdict.hpp"
#include "sim/replay/files.hpp"

namespace headroom::launch {

/// For each launch that did not get to its end on the real library: whether a limit of that library has ended it.
std::vector<std::string> explain_real_deaths(const replay::Launches& launches,
                                             const std::vector<replay::SavedLaunch>& ends, const Report& report);

} // namespace headroom::launch
