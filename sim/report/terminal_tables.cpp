#include "headroom_table.hpp"
#include "scaling_table.hpp"
#include "terminal_parts.hpp"
#include "wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headroom::report {
namespace {

constexpr std::size_t kColumnGap = 2;

/// One row for each verdict, with a break after the current libraries.
template <class MakeRow> void add_rows(std::vector<Row>& rows, const Report& report, MakeRow make_row) {
  const std::vector<const Verdict*> order = in_reading_order(report);
  const bool mixed = order.front()->current != order.back()->current;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (mixed && (i == 0 || order[i]->current != order[i - 1]->current))
      rows.push_back({{{order[i]->current ? "in use today" : "others", Ink::Faint}}});
    rows.push_back(make_row(*order[i], Cell{(mixed ? "  " : "") + order[i]->profile}));
  }
}

void show_verdicts(Screen& screen, const Report& report) {
  ByText doubts;
  std::vector<Row> rows{{{{"profile", Ink::Bold}, {"verdict", Ink::Bold}, {}}}};
  add_rows(rows, report, [&](const Verdict& verdict, const Cell& name) {
    std::vector<std::string> footnotes;
    if (is_unsettled(verdict))
      for (const std::string& why : verdict.could_differ) footnotes.push_back(std::to_string(doubts.add(why, "")));
    const std::string doubt = footnotes.empty() ? "" : "could differ [" + joined(footnotes, ",") + "]";
    const Standing standing = standing_of(verdict);
    return Row{{name,
                {std::string(name_of(standing)), ink_of(standing)},
                {joined({doubt, verdict.confirmed ? "confirmed" : "", verdict_line(verdict)}, "; ")}}};
  });
  screen.table("lll", rows);
  if (doubts.entries.empty()) return;
  screen.gap();
  for (std::size_t i = 0; i < doubts.entries.size(); ++i)
    screen.paragraph({fmt::format("  [{}] ", i + 1)}, doubts.entries[i].first);
  if (report.mode == Report::Mode::Survey) screen.line("  --confirm settles these with a run under each such profile.");
}

Ink ink_of_headroom(const Verdict& verdict, const std::string& resource, const std::string& cell) {
  if (cell.ends_with("HIT")) return Ink::Red;
  const ResourceUse* use = use_of(verdict, resource);
  if (cell == "?" || (use != nullptr && use->limit && use->peak > *use->limit - *use->limit / 10)) return Ink::Yellow;
  return use != nullptr && use->limit ? Ink::Plain : Ink::Faint;
}

/// A resource's name on two lines, which keeps its column narrow.
std::pair<std::string, std::string> heading_of(const std::string& resource) {
  const std::size_t hyphen = resource.find('-');
  if (hyphen == std::string::npos) return {"", resource};
  return {resource.substr(0, hyphen + 1), resource.substr(hyphen + 1)};
}

void show_headroom_block(Screen& screen, const Report& report, const std::vector<std::string>& resources) {
  std::vector<Row> rows{{{{}}}, {{{"headroom left", Ink::Bold}}}};
  for (const std::string& resource : resources) {
    const auto [above, below] = heading_of(resource);
    rows[0].cells.push_back({above, Ink::Bold});
    rows[1].cells.push_back({below, Ink::Bold});
  }
  if (std::ranges::all_of(rows[0].cells, [](const Cell& cell) { return cell.text.empty(); })) rows.erase(rows.begin());
  add_rows(rows, report, [&](const Verdict& verdict, const Cell& name) {
    Row row{{name}};
    for (const std::string& resource : resources) {
      const std::string cell = headroom_cell(verdict, resource);
      row.cells.push_back({cell, ink_of_headroom(verdict, resource, cell)});
    }
    return row;
  });
  screen.gap();
  screen.table("l" + std::string(resources.size(), 'r'), rows);
}

void show_headroom(Screen& screen, const Report& report) {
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
    if (!block.empty() && used + kColumnGap + width > screen.columns()) {
      show_headroom_block(screen, report, std::exchange(block, {}));
      used = margin;
    }
    block.push_back(resource);
    used += kColumnGap + width;
  }
  if (!block.empty()) show_headroom_block(screen, report, block);
  screen.gap();
  for (const std::string& aside : table.asides) screen.paragraph({"  left of ", Ink::Bold}, aside);
  if (!block.empty() || !table.asides.empty()) screen.paragraph({"  "}, kHeadroomLegend);
}

Cell limit_cell(const ResourceUse& use) {
  if (!use.known) return {use.at_least > 0 ? "at least " + figure(use.at_least, use.unit) : "unknown", Ink::Yellow};
  return {use.limit ? figure(*use.limit, use.unit) : "none"};
}

std::string percent_used(const ResourceUse& use) {
  if (!use.limit || *use.limit <= 0) return "";
  const double percent = 100 * static_cast<double>(use.peak) / static_cast<double>(*use.limit);
  return use.peak > 0 && percent < 1 ? "<1%" : fmt::format("{}%", static_cast<std::int64_t>(percent));
}

} // namespace

Ink ink_of(Standing standing) {
  if (standing == Standing::Pass) return Ink::Green;
  return standing == Standing::Fails || standing == Standing::ProgramFailed ? Ink::Red : Ink::Yellow;
}

void show_survey(Screen& screen, const Report& report) {
  screen.gap();
  screen.paragraph({report.mode == Report::Mode::Replay ? "replay: " : "survey: ", Ink::Bold},
                   fmt::format("{}, under {} profiles", job_line(report), report.verdicts.size()));
  screen.gap();
  show_verdicts(screen, report);
  show_headroom(screen, report);
}

void show_resources(Screen& screen, const Verdict& verdict) {
  if (verdict.resources.empty()) return;
  std::vector<Row> rows{
      {{{"resource", Ink::Bold}, {"peak", Ink::Bold}, {"limit", Ink::Bold}, {"used", Ink::Bold}, {}}}};
  for (const ResourceUse& use : verdict.resources) {
    const std::string provenance(use.limit && use.provenance ? name_of(*use.provenance) : "");
    rows.push_back({{{use.resource},
                     {figure(use.peak, use.unit)},
                     limit_cell(use),
                     {percent_used(use)},
                     {joined({use.scope == Scope::Node ? "per node" : "", provenance,
                              use.known && is_unjudged(verdict, use.resource) ? "not fully judged" : ""})}}});
  }
  screen.table("lrrrl", rows);
}

void show_scaling(Screen& screen, const Report& report) {
  const ScalingTable table = scaling_table(report);
  if (table.rows.empty()) return;
  std::vector<Row> rows(1);
  for (const std::string& heading : table.headings) rows[0].cells.push_back({heading, Ink::Bold});
  for (const ScalingTable::Row& growth : table.rows) {
    Row& row = rows.emplace_back(Row{.remarks = growth.outcomes});
    for (const std::string& cell : growth.cells) row.cells.push_back({cell, growth.fails ? Ink::Red : Ink::Plain});
  }
  screen.gap();
  screen.paragraph({"scaling: ", Ink::Bold}, table.caption);
  screen.table("l" + std::string(table.headings.size() - 2, 'r') + "l", rows);
}

} // namespace headroom::report
