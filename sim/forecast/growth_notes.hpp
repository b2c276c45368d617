// What a finding on growth can say only with the command line or the other profiles at hand.
#pragma once

#include "sim/core/profile.hpp"
#include "sim/core/support/words.hpp"
#include "sim/core/verdict.hpp"

#include <functional>

namespace headroom::forecast {

/// Adds the command that settles the undecided notes, if there are any. `headroom` is this run's command and options,
/// without the program or the trace.
void add_settling_command(Report& report, const Words& headroom);

/// Says of dropped requests that cost one library nothing which of the `libraries` they hurt.
void name_libraries_hurt(Report& report, const std::function<std::vector<Profile>()>& libraries);

} // namespace headroom::forecast
