#include "scaling_table.hpp"

#include "wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headroom::report {
namespace {

constexpr std::size_t kMostCountsShown = 5;

/// Spread evenly, and ending with the widest.
std::vector<std::size_t> shown_counts(const Scaling& scaling) {
  const std::size_t all = scaling.measured_ranks.size();
  const std::size_t shown = std::min(all, kMostCountsShown);
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < shown; ++i) indices.push_back(shown > 1 ? i * (all - 1) / (shown - 1) : 0);
  return indices;
}

std::vector<std::string> cells_of(const Growth& growth, const Scaling& scaling) {
  std::vector<std::string> cells{growth.resource};
  for (const std::size_t i : shown_counts(scaling))
    cells.push_back(i < growth.peaks.size() ? figure(growth.peaks[i], growth.unit) : "-");
  const std::string low = figure(growth.range.size() == 2 ? growth.range[0] : growth.predicted, growth.unit);
  const std::string high = figure(growth.range.size() == 2 ? growth.range[1] : growth.predicted, growth.unit);
  cells.push_back(low == high ? low : low + " to " + high);
  cells.emplace_back(growth.good_fit ? name_of(growth.law) : "a poor fit");
  return cells;
}

std::string outcome_of(const Verdict& verdict, const Growth& growth) {
  const std::string limit = growth.limit ? fmt::format(" (limit {}{})", figure(*growth.limit, growth.unit),
                                                       provenance_mark(growth.provenance).empty()
                                                           ? ""
                                                           : fmt::format(", {}", name_of(*growth.provenance)))
                                         : "";
  if (growth.fails_from) return fmt::format("fails from {} ranks{}", grouped(*growth.fails_from), limit);
  if (is_unjudged(verdict, growth.resource))
    return growth.limit ? "unknown" + limit : "not judged: the limit is unknown";
  const bool may_pass_limit =
      growth.limit && (growth.range.empty() ? growth.predicted : growth.range.back()) > *growth.limit;
  return (may_pass_limit ? "may exceed the limit" : "fits") + limit;
}

void add_headings(ScalingTable& table, const Scaling& scaling) {
  table.caption =
      fmt::format("peak use by rank count; the figure at {} ranks is a forecast", grouped(scaling.target_ranks));
  table.headings = {"resource"};
  for (const std::size_t i : shown_counts(scaling)) table.headings.push_back(std::to_string(scaling.measured_ranks[i]));
  table.headings.push_back(amount(scaling.target_ranks, "ranks"));
  table.headings.emplace_back("growth");
}

} // namespace

ScalingTable scaling_table(const Report& report) {
  ScalingTable table;
  std::vector<ProfilesByText> outcomes;
  const Scaling* first = nullptr; // All verdicts have the same counts.
  for (const Verdict* verdict : in_reading_order(report)) {
    if (!verdict->scaling) continue;
    if (first == nullptr) add_headings(table, *(first = &*verdict->scaling));
    for (const Growth& growth : verdict->scaling->resources) {
      if (growth.predicted == 0 && !growth.fails_from && !is_unjudged(*verdict, growth.resource) &&
          std::ranges::count(growth.peaks, 0) == std::ssize(growth.peaks))
        continue;
      const std::vector<std::string> cells = cells_of(growth, *first);
      auto row = std::ranges::find(table.rows, cells, &ScalingRow::cells);
      if (row == table.rows.end()) row = table.rows.insert(row, {cells});
      row->fails = row->fails || growth.fails_from;
      outcomes.resize(table.rows.size());
      outcomes[row - table.rows.begin()].add(outcome_of(*verdict, growth), verdict->profile);
    }
  }
  for (std::size_t i = 0; i < outcomes.size(); ++i)
    for (const auto& [text, profiles] : outcomes[i].entries)
      table.rows[i].outcomes.push_back(
          text + " under " +
          (profiles.size() == report.verdicts.size() && profiles.size() > 1 ? "every profile" : joined(profiles)));
  std::ranges::stable_sort(table.rows, {}, [](const ScalingRow& row) { return row.cells.front(); });
  return table;
}

} // namespace headroom::report
