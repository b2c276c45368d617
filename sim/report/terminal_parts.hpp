// The parts of the terminal report. All take a report that is printable.
#pragma once

#include "digest.hpp"
#include "screen.hpp"

namespace headroom::report {

void show_fault(Screen& screen, const Fault& fault, const Report& report);
void show_ending(Screen& screen, const Ending& ending);

/// Each profile's verdict, then what each has left.
void show_survey(Screen& screen, const Report& report);
/// One profile's peak use against its limits.
void show_resources(Screen& screen, const Verdict& verdict);
void show_scaling(Screen& screen, const Report& report);

Ink ink_of(Standing standing);

} // namespace headroom::report
