// The sections of the web page. All take values of a report that went through `printable`.
#pragma once

#include "sim/report/common/markup.hpp"
#include "sim/report/common/queries.hpp"

namespace headroom::report {

Markup finding_article(const FindingGroup& group, const Report& report);
Markup ending_article(const Ending& ending);

/// Use over time against the limit, with the forecast of a leak.
Markup use_chart(const Verdict& verdict, const ResourceUse& use);
/// Peak use by rank and resource.
Markup heat_map(const Verdict& verdict);
/// The picture that shows how a finding comes about, if it has one.
Markup finding_charts(const ProfileFinding& found, const Report& report);
/// Peak use against the rank count, up to the target.
Markup ranks_chart(const Verdict& verdict, const Growth& growth);
/// Peak use against the length of the run, up to the target.
Markup steps_chart(const ProfileFinding& found, const Report& report);
Markup wait_graph(const Finding& finding);
Markup id_bitmaps(const Finding& finding);

/// Scrolls sideways, by keyboard too, where the window is narrow.
inline Markup wide_table(std::string_view label, const Markup& rows) {
  return markup("<div class=wide tabindex=0 role=region aria-label='{}'><table>\n{}</table></div>\n", label, rows);
}

} // namespace headroom::report
