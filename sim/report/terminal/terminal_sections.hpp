// The sections of the terminal report. All take a report that went through `printable`.
#pragma once

#include "sim/report/common/queries.hpp"
#include "text_layout.hpp"

#include <functional>

namespace headroom::report {

enum class FindingPart : std::uint8_t {
  Answer,    ///< What fails where and when, and what to change.
  Diagnosis, ///< Also the limit, the largest holders and the cause.
  All,
};

void show_finding(TextLayout& layout, const FindingGroup& group, const Report& report, FindingPart part);
void show_ending(TextLayout& layout, const Ending& ending);

/// Each fault once, then the libraries by their outcome.
void show_brief_survey(TextLayout& layout, const Report& report);
/// Each profile's verdict, then what each has left.
void show_survey_tables(TextLayout& layout, const Report& report);
/// One profile's peak use against its limits.
void show_resources(TextLayout& layout, const Verdict& verdict);
void show_scaling(TextLayout& layout, const Report& report);
/// Some rows of that table, for one profile.
void show_growth(TextLayout& layout, const Verdict& verdict, const std::function<bool(const Growth&)>& is_shown);

TextStyle style_of(VerdictStatus status);

} // namespace headroom::report
