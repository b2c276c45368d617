// The pictures of one finding: a sender that runs ahead, and a node or NIC that fills.
#include "html_sections.hpp"
#include "sim/report/common/wording.hpp"

#include <algorithm>
#include <cmath>

namespace headroom::report {
namespace {

constexpr int kBarLeft = 10;
constexpr int kBarWidth = 420;

int share_of(std::int64_t part, std::int64_t whole, int length) {
  const double share = static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
  return static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * length));
}

/// Messages from left to right: the receiver stands at the first, and its senders go on.
Markup lead_figure(const Finding& f, const Lateness& late) {
  const std::int64_t end = std::max(late.lead, late.fatal.value_or(0));
  const int room = late.is_bounded ? kBarWidth : kBarWidth - 30;
  const int lead = std::max(share_of(late.lead, end, room), 3);
  Markup drawing = markup("<text x={0} y=14>{1} can be {2} messages ahead in this run</text>"
                          "<rect class=ahead x={0} y=22 width={3} height=20 />"
                          "<rect class=behind x={0} y=52 width=3 height=20 />"
                          "<text x={4} y=67>rank {5} has not received the first yet</text>",
                          kBarLeft, f.call, grouped(late.lead), lead, kBarLeft + 10, late.rank);
  if (!late.is_bounded)
    drawing += markup("<path class=forecast d='M{} 32H{}m-8 -6 8 6 -8 6'/>", kBarLeft + lead, kBarLeft + kBarWidth);
  if (late.fatal)
    drawing += markup("<path class=limit d='M{0} 20V80'/><text x={0} y=94 class='fails {1}'>{2} run out at {3}</text>",
                      kBarLeft + share_of(*late.fatal, end, room),
                      std::string_view(2 * *late.fatal > end ? "end" : "start"), f.resource, grouped(*late.fatal));
  return markup("<figure class=lead><svg viewBox='0 0 440 100' role=img aria-label='A sender that runs ahead'>{}</svg>"
                "<figcaption><b>Running ahead</b> {}</figcaption></figure>",
                drawing,
                std::string_view(late.is_bounded
                                     ? "The program keeps the lead to this length."
                                     : "Nothing holds the sender back, so a longer run has a longer lead."));
}

/// One supply, divided among the lines that hold it.
Markup filling_figure(const Finding& f, std::int64_t limit) {
  constexpr std::size_t kMostParts = 4;
  const std::int64_t end = std::max(limit, std::max(f.in_use, f.in_use + f.requested));
  Markup drawing;
  Markup key;
  std::int64_t taken = 0;
  const auto add = [&](std::string_view look, std::int64_t count, const std::string& label) {
    drawing += markup("<rect class={} x={} y=22 width={} height=26 />", look,
                      kBarLeft + share_of(taken, end, kBarWidth), std::max(share_of(count, end, kBarWidth), 2));
    key += markup("<li><i class={}></i>{}: {}", look, label, amount(count, f.unit));
    taken += count;
  };
  for (std::size_t i = 0; i < std::min(kMostParts, f.holders.size()); ++i)
    add(fmt::format("holder{}", i), f.holders[i].count, f.holders[i].call + " at " + place(f.holders[i].site));
  if (taken < f.in_use) add("others", f.in_use - taken, "others");
  if (f.requested > 0) add("refused", f.requested, "refused to " + f.call);
  return markup("<figure class=filling><svg viewBox='0 0 440 56' role=img aria-label='What fills the {0}'>{1}"
                "<path class=limit d='M{2} 16V54'/><text x={2} y=12 class='fails {3}'>limit: {4}</text></svg>"
                "<figcaption><b>The {0} of rank {5}</b> All its ranks share these {6}.<ul "
                "class=key>{7}</ul></figcaption></figure>",
                scope_noun(f.scope), drawing, kBarLeft + share_of(limit, end, kBarWidth),
                std::string_view(2 * limit > end ? "end" : "start"), figure(limit, f.unit), f.owner.value_or(f.rank),
                f.resource, key);
}

} // namespace

Markup finding_charts(const ProfileFinding& found, const Report& report) {
  const Finding& f = *found.finding;
  const Verdict& verdict = *found.verdict;
  if (f.kind == FindingKind::Deadlock) return {};
  Markup charts = f.late ? lead_figure(f, *f.late) : Markup{};
  const bool is_by_ranks = f.forecast && f.forecast->ranks && verdict.scaling;
  if (is_by_ranks) {
    const std::vector<Growth>& rows = verdict.scaling->resources;
    if (const auto row = std::ranges::find(rows, f.resource, &Growth::resource); row != rows.end())
      charts += ranks_chart(verdict, *row);
  } else {
    charts += steps_chart(found, report);
  }
  if (const ResourceUse* use = use_of(verdict, f.resource);
      use != nullptr && charts.text.empty() && !is_by_ranks && !refused_value(f))
    charts += use_chart(verdict, *use);
  if (f.scope != Scope::Rank && f.limit && f.kind == FindingKind::Exhausted) charts += filling_figure(f, *f.limit);
  return charts.text.empty() ? charts : markup("<div class='charts large'>{}</div>", charts);
}

} // namespace headroom::report
