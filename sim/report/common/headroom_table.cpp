#include "headroom_table.hpp"

#include "wording.hpp"

#include <algorithm>

namespace headroom::report {
namespace {

constexpr std::size_t kFewProfiles = 4;

std::string in_words(std::string cell) {
  if (cell == "any") return "no limit";
  if (cell == "?") return "not judged";
  const bool is_uncertain = cell.starts_with('~');
  if (is_uncertain) cell.erase(0, 1);
  if (cell.starts_with('>')) cell.replace(0, 1, "at least ");
  return cell + " to spare" + (is_uncertain ? " (fitted or assumed)" : "");
}

} // namespace

std::string headroom_cell(const Verdict& verdict, std::string_view resource) {
  const ResourceUse* use = use_of(verdict, resource);
  const std::string mark = use != nullptr && !provenance_mark(use->provenance).empty() ? "~" : "";
  const auto fails = [&](const Finding& f) {
    return f.severity == Severity::Failure && f.resource == resource && !is_eager_deadlock(f);
  };
  if (std::ranges::any_of(verdict.findings, fails)) return mark + "HIT";
  if (is_unjudged(verdict, resource)) return "?";
  if (use == nullptr) return "-";
  if (!use->known) return ">" + brief_figure(use->at_least - use->peak, use->unit);
  if (!use->limit) return "any";
  return mark + brief_figure(std::max<std::int64_t>(*use->limit - use->peak, 0), use->unit);
}

HeadroomTable headroom_table(const Report& report) {
  HeadroomTable table;
  const std::size_t all = report.verdicts.size();
  for (const std::string& resource : resources_of(report)) {
    ProfilesByText cells;
    std::size_t users = 0;
    bool hit = false;
    for (const Verdict* verdict : in_reading_order(report)) {
      const std::string cell = headroom_cell(*verdict, resource);
      if (cell == "-") continue;
      cells.add(cell, verdict->profile);
      ++users;
      hit = hit || cell.ends_with("HIT");
    }
    const bool uniform = users == all && cells.entries.size() == 1;
    if (hit || all <= 2 * kFewProfiles || (!uniform && users > kFewProfiles)) {
      table.columns.push_back(resource);
      continue;
    }
    std::vector<std::string> parts;
    for (const auto& [cell, profiles] : cells.entries)
      parts.push_back(in_words(cell) + " under " + (uniform ? "every profile" : joined(profiles)));
    table.asides.push_back(resource + ": " + joined(parts, "; "));
  }
  return table;
}

} // namespace headroom::report
