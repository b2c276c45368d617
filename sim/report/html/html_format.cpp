// One page without scripts or links to anything else.
#include "html_sections.hpp"
#include "sim/report/common/embedded.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/headroom_table.hpp"
#include "sim/report/common/outcome_rows.hpp"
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
    const bool is_today = is_in_use_today(*order[i]);
    if (is_in_use_today(*order.front()) != is_in_use_today(*order.back()) &&
        (i == 0 || is_today != is_in_use_today(*order[i - 1])))
      rows += markup("<tr><th class=group colspan={}>{}", resources.size() + 3,
                     std::string_view(is_today ? "In use today" : "Others"));
    rows += verdict_row(*order[i], report, resources);
  }
  Markup section = wide_table("Verdicts", rows);
  for (const std::string& aside : table.asides) section += markup("<p>{}</p>", aside);
  return section += markup("<p class=faint>A resource's column shows the headroom left. {}</p>", kHeadroomLegend);
}

/// The first fault, and the others that the user has asked about, stand open.
Markup findings(const Report& report, const std::vector<Fault>& faults) {
  Markup articles;
  Markup others;
  for (const Fault& fault : faults)
    for (const FindingGroup& group : fault.groups) {
      const bool is_open =
          &group == fault.groups.data() && (&fault == faults.data() || is_of_interest(*group.front().verdict, report));
      (is_open ? articles : others) += finding_article(group, report);
    }
  for (const Ending* ending : endings_without_finding(report)) articles += ending_article(*ending);
  if (others.text.empty()) return articles;
  return articles += markup("<details><summary>How other libraries fail</summary>{}</details>", others);
}

Markup verdicts(const Report& report, const std::vector<Fault>& faults) {
  if (report.verdicts.size() <= 1) return survey_table(report);
  Markup rows = markup("<tr><th>Verdict<th>When, or why not<th>Libraries, and machines that have them");
  for (const OutcomeRow& row : outcome_rows(report, faults)) {
    Markup names;
    for (const Verdict* verdict : row.verdicts)
      names += markup("{}<a href='#profile-{}'>{}</a>{}", std::string_view(names.text.empty() ? "" : ", "),
                      verdict - report.verdicts.data(), name_with_machines(*verdict),
                      std::string_view(could_differ(*verdict) ? " (could differ)" : ""));
    rows += markup("<tr><td>{}<td class=what>{}<td class=what>{}\n", badge(*row.verdicts.front()), row.reason, names);
  }
  return markup(
      "<div id=outcomes>{}</div><details><summary>All {} profiles, with what each has left</summary>{}</details>",
      wide_table("Outcomes", rows), report.verdicts.size(), survey_table(report));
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
    Markup outcomes;
    for (const std::string& outcome : row.outcomes)
      outcomes += markup("<div class='label {}'>{}</div>",
                         std::string_view(outcome.starts_with("fails") ? "fails" : ""), outcome);
    rows += markup("<td class=what>{}", outcomes);
  }
  return markup("<p>This is {}.</p>{}", table.caption, wide_table("Scaling", rows));
}

/// That of the first fault, or else the one that is nearest to a limit.
const Verdict* most_telling(const std::vector<const Verdict*>& order, const Report& report,
                            const std::vector<Fault>& faults) {
  if (!faults.empty() && !faults.front().first().verdict->resources.empty()) return faults.front().first().verdict;
  const auto fullest = std::ranges::max_element(order, {}, [&](const Verdict* verdict) {
    return std::tuple(!verdict->resources.empty(), is_of_interest(*verdict, report), fullest_share(*verdict));
  });
  return fullest != order.end() ? *fullest : nullptr;
}

Markup growth_charts(const Verdict& verdict) {
  Markup charts;
  const std::vector<Growth> none;
  for (const Growth& growth : verdict.scaling ? verdict.scaling->resources : none)
    charts += ranks_chart(verdict, growth);
  return charts.text.empty() ? charts : markup("<div class='charts large'>{}</div>", charts);
}

Markup profile_panels(const Report& report, const std::vector<Fault>& faults) {
  const std::vector<const Verdict*> order = in_reading_order(report);
  const Verdict* opened = most_telling(order, report, faults);
  const std::string of_small_run =
      target_of(report).empty()
          ? ""
          : fmt::format("These are of the run on {}{}, not of the target.", amount(report.ranks, "ranks"),
                        report.tried_steps.empty() ? "" : fmt::format(" of {} steps", report.tried_steps.back()));
  Markup panels;
  for (const Verdict* verdict : order) {
    Markup charts;
    for (const ResourceUse& use : verdict->resources) charts += use_chart(*verdict, use);
    panels += markup("<details{}><summary>{} {} <span class=faint>{}</span></summary>"
                     "<div id=profile-{}>{}<p class=faint>{}</p><div class=charts>{}</div>{}</div></details>\n",
                     std::string_view(verdict == opened ? " open" : ""), badge(*verdict), verdict->profile,
                     verdict->title, verdict - report.verdicts.data(),
                     is_of_interest(*verdict, report) || verdict == opened ? growth_charts(*verdict) : Markup{},
                     verdict->resources.empty() ? "The program has taken none of its resources." : of_small_run, charts,
                     heat_map(*verdict));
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
  const std::vector<Fault> faults = faults_of(report);
  Markup links;
  Markup sections;
  for (const PageSection& section : {PageSection{"findings", "Findings", findings(report, faults)},
                                     {"verdicts", "Verdicts", verdicts(report, faults)},
                                     {"scaling", "More ranks", scaling(report)},
                                     {"use", "Use by profile", profile_panels(report, faults)},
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
                joined({job_line(report), target_of(report)}, ", forecast to "),
                Markup{std::string(embedded("report.css"))}, name_of(report.mode), summary_of(report), links, sections);
}

} // namespace
} // namespace report

std::string render_html(const Report& report, FailOn /*fail_on*/) {
  return report::page(report::printable(report)).text;
}

Format html_format() { return {"html", "write the report as one web page, with charts", render_html}; }

} // namespace headroom
