// The sections of the terminal report. All take a report that went through `printable`.
#pragma once

#include "sim/report/common/queries.hpp"
#include "text_layout.hpp"

namespace headroom::report {

void show_finding(TextLayout& layout, const FindingGroup& group, const Report& report);
void show_ending(TextLayout& layout, const Ending& ending);

/// Each profile's verdict, then what each has left.
void show_survey(TextLayout& layout, const Report& report);
/// One profile's peak use against its limits.
void show_resources(TextLayout& layout, const Verdict& verdict);
void show_scaling(TextLayout& layout, const Report& report);

TextStyle style_of(VerdictStatus status);

} // namespace headroom::report
