// One page without scripts or links to anything else.
#include "html_sections.hpp"
#include "sim/report/common/embedded.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/headroom_table.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/scaling_table.hpp"
#include "sim/report/common/summary.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/formats.hpp"

#include <algorithm>

namespace headroom {
namespace report {
namespace {

Markup badge(const Verdict& verdict) { return markup("<b class='badge {0}'>{0}</b>", name_of(status_of(verdict))); }

Markup verdict_row(const Verdict& verdict, const Report& report, const std::vector<std::string>& resources) {
  Markup row = markup("<tr><th scope=row><a href='#profile-{}'>{}</a><td>{}<td class=what>{}",
                      &verdict - report.verdicts.data(), verdict.profile, badge(verdict), verdict_line(verdict));
  if (could_differ(verdict)) row += markup(" <em>could differ: {}</em>", joined(verdict.could_differ, "; "));
  if (verdict.confirmed) row += markup(" <em>confirmed by a run</em>");
  for (const std::string& resource : resources) {
    const std::string cell = headroom_cell(verdict, resource);
    const std::string_view look = cell == "?" ? " unknown" : "";
    row += markup("<td class='n{}'>{}", cell.ends_with("HIT") ? " fails" : look, cell);
  }
  return row += markup("\n");
}

Markup survey_table(const Report& report) {
  const HeadroomTable table = headroom_table(report);
  const std::vector<std::string>& resources = table.columns;
  Markup rows = markup("<tr><th>Profile<th>Verdict<th>What and where");
  for (const std::string& resource : resources) rows += markup("<th class=n>{}", resource);
  const std::vector<const Verdict*> order = in_reading_order(report);
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (order.front()->current != order.back()->current && (i == 0 || order[i]->current != order[i - 1]->current))
      rows += markup("<tr><th class=group colspan={}>{}", resources.size() + 3,
                     std::string_view(order[i]->current ? "In use today" : "Others"));
    rows += verdict_row(*order[i], report, resources);
  }
  Markup section = wide_table("Verdicts", rows);
  for (const std::string& aside : table.asides) section += markup("<p>Left of {}</p>", aside);
  return section += markup("<p class=faint>A resource's column shows the headroom left. {}</p>", kHeadroomLegend);
}

Markup findings(const Report& report) {
  Markup articles;
  for (const FindingGroup& group : finding_groups(report)) articles += finding_article(group, report);
  for (const Ending* ending : endings_without_finding(report)) articles += ending_article(*ending);
  return articles;
}

Markup scaling(const Report& report) {
  const ScalingTable table = scaling_table(report);
  if (table.rows.empty()) return {};
  Markup rows = markup("<tr>");
  for (const std::string& heading : table.headings) rows += markup("<th>{}", heading);
  rows += markup("<th>outcome");
  for (const ScalingRow& row : table.rows) {
    rows += markup("<tr>");
    for (const std::string& cell : row.cells) rows += markup("<td>{}", cell);
    rows += markup("<td class='what {}'>{}", std::string_view(row.fails ? "fails" : ""), joined(row.outcomes, "; "));
  }
  return markup("<p>This is {}.</p>{}", table.caption, wide_table("Scaling", rows));
}

Markup profile_panels(const Report& report) {
  const std::vector<const Verdict*> order = in_reading_order(report);
  const auto worst = std::ranges::max_element(order, {}, [](const Verdict* v) { return status_of(*v); });
  Markup panels;
  for (const Verdict* verdict : order) {
    Markup charts;
    for (const ResourceUse& use : verdict->resources) charts += use_chart(*verdict, use);
    panels += markup("<details{}><summary>{} {} <span class=faint>{}</span></summary>"
                     "<div class=charts id=profile-{}>{}</div>{}</details>\n",
                     std::string_view(verdict == *worst ? " open" : ""), badge(*verdict), verdict->profile,
                     verdict->title, verdict - report.verdicts.data(), charts, heat_map(*verdict));
  }
  return panels;
}

Markup notes(const Report& report) {
  Markup items;
  for (const std::string& note : notes_of(report)) items += markup("<li>{}", note);
  for (const auto& [caveat, profiles] : caveats_of(report).entries)
    items += markup("<li>{} <span class=faint>({})</span>", caveat, joined(profiles));
  return items.text.empty() ? items : markup("<ul>{}</ul>", items);
}

Markup page(const Report& report) {
  struct PageSection {
    std::string_view id;
    std::string_view title;
    Markup body;
  };
  Markup links;
  Markup sections;
  for (const PageSection& section : {PageSection{"verdicts", "Verdicts", survey_table(report)},
                                     {"findings", "Findings", findings(report)},
                                     {"scaling", "More ranks", scaling(report)},
                                     {"use", "Use by profile", profile_panels(report)},
                                     {"notes", "Notes", notes(report)}}) {
    if (section.body.text.empty()) continue;
    links += markup("<a href='#{}'>{}</a>", section.id, section.title);
    sections += markup("<section id={}><h2>{}</h2>\n{}</section>\n", section.id, section.title, section.body);
  }
  return markup(R"(<!doctype html>
<html lang=en>
<meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<title>headroom: {0}</title>
<style>{1}</style>
<header><h1>headroom {2}</h1><p><code>{0}</code></p><p class=summary>{3}</p><nav>{4}</nav></header>
<main>
{5}</main>
</html>
)",
                job_line(report), Markup{std::string(embedded("report.css"))}, name_of(report.mode), summary_of(report),
                links, sections);
}

} // namespace
} // namespace report

std::string render_html(const Report& report, FailOn /*fail_on*/) {
  return report::page(report::printable(report)).text;
}

Format html_format() { return {"html", "write the report as one web page, with charts", render_html}; }

} // namespace headroom
