// The context ids of several ranks, one above the other, so that a column is one id.
#include "html_sections.hpp"

#include <algorithm>

namespace headroom::report {
namespace {

constexpr std::size_t kMostRanksDrawn = 5;
constexpr std::size_t kIdsInRow = 32;
constexpr std::size_t kMostIdsDrawn = 2 * kIdsInRow;

struct IdRow {
  std::string label;
  std::string slots;
};

Markup id_cells(const std::vector<IdRow>& rows, std::size_t from, std::size_t to, std::size_t reserved) {
  Markup table = markup("<tr><th>id");
  for (std::size_t id = from; id < to; ++id) table += markup("<th>{}", id);
  for (const IdRow& row : rows) {
    table += markup("<tr><th scope=row>{}", row.label);
    for (std::size_t id = from; id < std::min(to, row.slots.size()); ++id)
      table += markup("<td class={0} title={0}>", std::string_view(row.slots[id] == '.' ? "free"
                                                                   : id < reserved      ? "reserved"
                                                                                        : "taken"));
  }
  return wide_table(fmt::format("Ids {} to {}", from, to - 1), table);
}

Markup id_strips(const std::vector<IdRow>& rows) {
  Markup table = markup("<tr><th><th>All ids, from 0 to {}<th class=n>Free", rows.back().slots.size() - 1);
  for (const auto& [label, slots] : rows) {
    Markup path;
    for (std::size_t from = slots.find('#'); from != std::string::npos;) {
      const std::size_t to = std::min(slots.find('.', from), slots.size());
      path += markup("M{} 1h{}", from, to - from);
      from = slots.find('#', to);
    }
    table += markup("<tr><th scope=row>{}<td class=heat><svg class=bitmap viewBox='0 0 {} 2' preserveAspectRatio=none "
                    "aria-hidden=true><path d='{}'/></svg><td class=n>{}",
                    label, rows.back().slots.size(), path, std::ranges::count(slots, '.'));
  }
  return wide_table("All ids", table);
}

} // namespace

Markup id_bitmaps(const Finding& finding) {
  std::vector<IdRow> rows;
  std::string together;
  for (const Bitmap& bitmap : finding.bitmaps) {
    if (rows.size() < kMostRanksDrawn) rows.push_back({fmt::format("rank {}", bitmap.rank), bitmap.slots});
    together.resize(std::max(together.size(), bitmap.slots.size()), '.');
    for (std::size_t id = 0; id < bitmap.slots.size(); ++id)
      if (bitmap.slots[id] == '#') together[id] = '#';
  }
  if (together.empty()) return {};
  rows.push_back({"any of these", together});
  const auto all = std::ssize(together);
  const auto reserved = static_cast<std::size_t>(all - std::clamp<std::int64_t>(finding.limit.value_or(all), 0, all));
  Markup cells;
  const std::size_t drawn = std::min(together.size(), kMostIdsDrawn);
  for (std::size_t from = 0; from < drawn; from += kIdsInRow)
    cells += id_cells(rows, from, std::min(from + kIdsInRow, drawn), reserved);
  return markup(
      "<h4>Ids that are taken</h4><p>A new communicator needs an id that is free on all its ranks, and so in the last "
      "row.</p>"
      "<div class=ids>{}</div><ul class=key><li><i class=free></i>free<li><i class=taken></i>taken by the "
      "program{}</ul>{}",
      cells,
      reserved > 0
          ? markup("<li><i class=reserved></i>reserved: the library takes {} at the start, for MPI_COMM_WORLD and its "
                   "other communicators, so the limit is {} of {}",
                   reserved, together.size() - reserved, together.size())
          : Markup{},
      drawn < together.size() ? id_strips(rows) : Markup{});
}

} // namespace headroom::report
