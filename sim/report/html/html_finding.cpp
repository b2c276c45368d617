#include "html_sections.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/terminal/text_layout.hpp"

#include <boost/algorithm/string/trim.hpp>

#include <algorithm>

namespace headroom::report {
namespace {

constexpr std::size_t kMostRows = 25;
constexpr std::size_t kLongestSourceOnPage = 300;

Markup site_block(const Site& site, const std::string& label = "") {
  Markup block;
  if (is_known(site))
    block += markup("<div><code>{}</code> <span class=faint>{}</span></div>", place_and_function(site),
                    joined({library_path(site), callers(site)}));
  if (!site.source.empty())
    block += markup("<pre>{}</pre>", clipped(boost::trim_copy(site.source), kLongestSourceOnPage));
  if (!label.empty()) block += markup("<p class=label>{}</p>", label);
  return block;
}

Markup places(const Finding& f) {
  if (!f.touch_site) return site_block(f.site, demand_of(f));
  return site_block(*f.touch_site, "this touch faults") +=
         site_block(f.site, joined({"the memory comes from", which_call(f)}, " "));
}

Markup facts(const FindingGroup& group, const Report& report) {
  const Finding& f = *group.front().finding;
  Markup list;
  for (const LabelledFact& fact : facts_of(group.front(), report))
    list += markup("<dt>{}<dd>{}", fact.label, fact.text);
  if (group.size() > 1 && !f.resource.empty()) {
    list += markup("<dt>found under");
    for (const auto& [text, profiles] : variants_of(group).entries)
      list += markup("<dd>{}: {}", text, joined(profiles));
  }
  return markup("<dl>{}</dl>", list);
}

Markup holders(const Finding& f) {
  if (!has_holders_to_show(f)) return {};
  Markup rows = markup("<tr><th>Held by<th>Call<th class=n>{}<th>Share<th class=n>Given back", f.unit);
  std::int64_t rest = 0;
  for (std::size_t i = kMostRows; i < f.holders.size(); ++i) rest += f.holders[i].count;
  for (const Holder& holder : std::span(f.holders).first(std::min(kMostRows, f.holders.size()))) {
    Markup where = site_block(holder.site);
    for (const std::string& remark : remarks_on(holder)) where += markup("<div class=faint>{}</div>", remark);
    rows += markup("<tr><td class=what>{}<td>{}<td class=n>{}<td><progress aria-label='Share of the use' value={} "
                   "max={}></progress><td class=n>{}\n",
                   where, holder.call, figure(holder.count, f.unit), holder.count, std::max<std::int64_t>(f.in_use, 1),
                   figure(holder.returned, f.unit));
  }
  if (f.holders.size() > kMostRows)
    rows += markup("<tr><td>{} more<td><td class=n>{}<td><td>", f.holders.size() - kMostRows, figure(rest, f.unit));
  return wide_table("Holders", rows);
}

Markup waits(const Finding& f) {
  const std::vector<WaitGroup> groups = wait_groups(f);
  if (groups.empty()) return {};
  Markup items;
  for (const WaitGroup& group : std::span(groups).first(std::min(kMostRows, groups.size()))) {
    items += markup("<li>{}{}", wait_line(*group.first), site_block(group.first->site, group.company()));
  }
  if (groups.size() > kMostRows) items += markup("<li>and others at {} more places", groups.size() - kMostRows);
  return markup("<h4>Who waits for whom</h4><div class=beside>{}<ul>{}</ul></div>", wait_graph(f), items);
}

Markup remedies(const FindingGroup& group) {
  Markup list;
  for (const std::string& remedy : remedies_of(group)) list += markup("<dt class=pass>help<dd>{}", remedy);
  return markup("<dl>{}</dl>", list);
}

Markup diagnosis(const FindingGroup& group) {
  const Finding& f = *group.front().finding;
  Markup list;
  if (f.cause) list += markup("<dt>cause<dd><b>{}</b><dd>{}", cause_line(*f.cause), f.cause->evidence);
  for (const Reason& reason : f.ruled_out)
    list += markup("<dd class=faint>not {}: {}", cause_phrase(reason.cause), reason.evidence);
  for (const std::string& note : f.notes) list += markup("<dt>note<dd>{}", note);
  if (const std::string reaction = reaction_of(group.front()); !reaction.empty())
    list += markup("<dt>effect<dd>{}", reaction);
  if (const std::string command = late_command_of(f); !command.empty())
    list += markup("<dt>to see it<dd><pre>{}</pre>", command);
  if (!f.vendor_message.empty()) list += markup("<dt>its words<dd><pre>{}</pre>", f.vendor_message);
  return markup("<dl>{}<dt>more<dd><code>headroom explain {}</code></dl>", list, code_of(f).id);
}

} // namespace

Markup finding_article(const FindingGroup& group, const Report& report) {
  const Finding& f = *group.front().finding;
  const FindingCode& code = code_of(f);
  Markup body = places(f) += remedies(group);
  if (f.kind != FindingKind::Unfreed)
    body += markup("{}{}{}{}{}", finding_charts(group.front(), report), facts(group, report), holders(f), waits(f),
                   id_bitmaps(f));
  body += diagnosis(group);
  return markup("<article class={0}><h3><b class='badge {0}'>{0}</b> {1} <span class=faint>{2} {3}</span></h3>{4}"
                "</article>\n",
                level_of(f), f.summary, code.id, code.name, body);
}

Markup ending_article(const Ending& ending) {
  return markup("<article class={0}><h3><b class='badge {0}'>{0}</b> {1}</h3>{2}</article>\n",
                std::string_view(ending.type == Ending::Type::Cut ? "incomplete" : "error"), ending.message,
                ending.site ? site_block(*ending.site) : Markup{});
}

} // namespace headroom::report
