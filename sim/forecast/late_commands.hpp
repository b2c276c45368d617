// The command that makes a risk happen.
#pragma once

#include "sim/core/support/words.hpp"
#include "sim/core/verdict.hpp"

#include <functional>

namespace headroom::forecast {

/// `run_under` gives `headroom run` with its options, for the profile of a verdict.
void add_late_commands(Report& report, const std::function<Words(const Verdict&)>& run_under);

} // namespace headroom::forecast
