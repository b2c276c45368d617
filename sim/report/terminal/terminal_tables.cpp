#include "sim/report/common/headroom_table.hpp"
#include "sim/report/common/scaling_table.hpp"
#include "sim/report/common/wording.hpp"
#include "terminal_sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headroom::report {
namespace {

constexpr std::size_t kColumnGap = 2;

/// One row for each verdict, with a break after the current libraries.
template <class MakeRow> void add_rows(std::vector<TextRow>& rows, const Report& report, MakeRow make_row) {
  const std::vector<const Verdict*> order = in_reading_order(report);
  const bool mixed = is_in_use_today(*order.front()) != is_in_use_today(*order.back());
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (mixed && (i == 0 || is_in_use_today(*order[i]) != is_in_use_today(*order[i - 1])))
      rows.push_back({{{is_in_use_today(*order[i]) ? "in use today" : "others", TextStyle::Faint}}});
    rows.push_back(make_row(*order[i], TextCell{(mixed ? "  " : "") + order[i]->profile}));
  }
}

void show_verdicts(TextLayout& layout, const Report& report) {
  ProfilesByText caveats;
  std::vector<TextRow> rows{{{{"profile", TextStyle::Bold}, {"verdict", TextStyle::Bold}, {}}}};
  add_rows(rows, report, [&](const Verdict& verdict, const TextCell& name) {
    std::vector<std::string> footnotes;
    if (could_differ(verdict))
      for (const std::string& why : verdict.could_differ) footnotes.push_back(std::to_string(caveats.add(why, "")));
    const std::string caveat = footnotes.empty() ? "" : "could differ [" + joined(footnotes, ",") + "]";
    const VerdictStatus status = status_of(verdict);
    return TextRow{{name,
                    {std::string(name_of(status)), style_of(status)},
                    {joined({caveat, verdict.confirmed ? "confirmed" : "", verdict_line(verdict)}, "; ")}}};
  });
  layout.table("lll", rows);
  if (caveats.entries.empty()) return;
  layout.gap();
  for (std::size_t i = 0; i < caveats.entries.size(); ++i)
    layout.paragraph({fmt::format("  [{}] ", i + 1)}, caveats.entries[i].first);
  if (report.mode == Report::Mode::Survey) layout.line("  --confirm settles these with a run under each such profile.");
}

TextStyle style_of_headroom(const Verdict& verdict, const std::string& resource, const std::string& cell) {
  if (cell.ends_with("HIT")) return TextStyle::Red;
  const ResourceUse* use = use_of(verdict, resource);
  if (cell == "?" || (use != nullptr && use->limit && use->peak > *use->limit - *use->limit / 10))
    return TextStyle::Yellow;
  return use != nullptr && use->limit ? TextStyle::Plain : TextStyle::Faint;
}

/// A resource's name on two lines, which keeps its column narrow.
std::pair<std::string, std::string> heading_of(const std::string& resource) {
  const std::size_t hyphen = resource.find('-');
  if (hyphen == std::string::npos) return {"", resource};
  return {resource.substr(0, hyphen + 1), resource.substr(hyphen + 1)};
}

void show_headroom_block(TextLayout& layout, const Report& report, const std::vector<std::string>& resources) {
  std::vector<TextRow> rows{{{{}}}, {{{"headroom left", TextStyle::Bold}}}};
  for (const std::string& resource : resources) {
    const auto [above, below] = heading_of(resource);
    rows[0].cells.push_back({above, TextStyle::Bold});
    rows[1].cells.push_back({below, TextStyle::Bold});
  }
  if (std::ranges::all_of(rows[0].cells, [](const TextCell& cell) { return cell.text.empty(); }))
    rows.erase(rows.begin());
  add_rows(rows, report, [&](const Verdict& verdict, const TextCell& name) {
    TextRow row{{name}};
    for (const std::string& resource : resources) {
      const std::string cell = headroom_cell(verdict, resource);
      row.cells.push_back({cell, style_of_headroom(verdict, resource, cell)});
    }
    return row;
  });
  layout.gap();
  layout.table("l" + std::string(resources.size(), 'r'), rows);
}

void show_headroom(TextLayout& layout, const Report& report) {
  std::size_t margin = width_of("headroom left");
  for (const Verdict& verdict : report.verdicts) margin = std::max(margin, width_of(verdict.profile) + kColumnGap);
  margin += kColumnGap;

  const HeadroomTable table = headroom_table(report);
  std::vector<std::string> block;
  std::size_t used = margin;
  for (const std::string& resource : table.columns) {
    const auto [above, below] = heading_of(resource);
    std::size_t width = std::max(width_of(above), width_of(below));
    for (const Verdict& verdict : report.verdicts) width = std::max(width, width_of(headroom_cell(verdict, resource)));
    if (!block.empty() && used + kColumnGap + width > layout.columns()) {
      show_headroom_block(layout, report, std::exchange(block, {}));
      used = margin;
    }
    block.push_back(resource);
    used += kColumnGap + width;
  }
  if (!block.empty()) show_headroom_block(layout, report, block);
  layout.gap();
  for (const std::string& aside : table.asides) layout.paragraph({"  "}, aside);
  if (!block.empty() || !table.asides.empty()) layout.paragraph({"  "}, kHeadroomLegend);
}

TextCell limit_cell(const ResourceUse& use) {
  if (!use.known)
    return {use.at_least > 0 ? "at least " + figure(use.at_least, use.unit) : "unknown", TextStyle::Yellow};
  return {use.limit ? figure(*use.limit, use.unit) : "none"};
}

std::string percent_used(const ResourceUse& use) {
  if (!use.limit || *use.limit <= 0) return "";
  const double percent = 100 * static_cast<double>(use.peak) / static_cast<double>(*use.limit);
  return use.peak > 0 && percent < 1 ? "<1%" : fmt::format("{}%", static_cast<std::int64_t>(percent));
}

} // namespace

TextStyle style_of(VerdictStatus status) {
  if (status == VerdictStatus::Pass) return TextStyle::Green;
  return status == VerdictStatus::Fails || status == VerdictStatus::ProgramFailed ? TextStyle::Red : TextStyle::Yellow;
}

void show_survey_tables(TextLayout& layout, const Report& report) {
  layout.gap();
  layout.paragraph({report.mode == Report::Mode::Replay ? "replay: " : "survey: ", TextStyle::Bold},
                   fmt::format("{}, under {} profiles", job_line(report), report.verdicts.size()));
  layout.gap();
  show_verdicts(layout, report);
  show_headroom(layout, report);
}

void show_resources(TextLayout& layout, const Verdict& verdict) {
  if (verdict.resources.empty()) return;
  std::vector<TextRow> rows{{{{"resource", TextStyle::Bold},
                              {"peak", TextStyle::Bold},
                              {"limit", TextStyle::Bold},
                              {"used", TextStyle::Bold},
                              {}}}};
  for (const ResourceUse& use : verdict.resources) {
    const std::string provenance(use.limit && use.provenance ? name_of(*use.provenance) : "");
    rows.push_back({{{use.resource},
                     {figure(use.peak, use.unit)},
                     limit_cell(use),
                     {percent_used(use)},
                     {joined({use.scope == Scope::Rank ? "" : fmt::format("per {}", scope_noun(use.scope)), provenance,
                              use.known && is_unjudged(verdict, use.resource) ? "not fully judged" : ""})}}});
  }
  layout.table("lrrrl", rows);
}

void show_scaling(TextLayout& layout, const Report& report) {
  const ScalingTable table = scaling_table(report);
  if (table.rows.empty()) return;
  std::vector<TextRow> rows(1);
  for (const std::string& heading : table.headings) rows[0].cells.push_back({heading, TextStyle::Bold});
  for (const ScalingRow& growth : table.rows) {
    TextRow& row = rows.emplace_back(TextRow{.remarks = growth.outcomes});
    for (const std::string& cell : growth.cells)
      row.cells.push_back({cell, growth.fails ? TextStyle::Red : TextStyle::Plain});
  }
  layout.gap();
  layout.paragraph({"scaling: ", TextStyle::Bold}, table.caption);
  layout.table("l" + std::string(table.headings.size() - 2, 'r') + "l", rows);
}

void show_growth(TextLayout& layout, const Verdict& verdict, const std::function<bool(const Growth&)>& is_shown) {
  if (!verdict.scaling) return;
  Report one{.verdicts = {{.profile = verdict.profile, .unjudged = verdict.unjudged}}};
  std::erase_if(one.verdicts.front().scaling.emplace(*verdict.scaling).resources, std::not_fn(is_shown));
  show_scaling(layout, one);
}

} // namespace headroom::report
