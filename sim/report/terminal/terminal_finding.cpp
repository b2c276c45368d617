#include "sim/core/support/spelling.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/wording.hpp"
#include "terminal_sections.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace headroom::report {
namespace {

constexpr std::size_t kMostHolders = 8;
constexpr std::size_t kMostWaits = 12;
constexpr std::size_t kLongestSource = 200;

TextStyle style_of(Severity severity) {
  if (severity == Severity::Note) return TextStyle::Blue;
  return severity == Severity::Failure ? TextStyle::Red : TextStyle::Yellow;
}

/// Where the name stands as a whole word: MPI_Bsend, and not MPI_BSEND_OVERHEAD.
std::size_t find_call(const std::string& source, const std::string& call) {
  if (call.empty()) return std::string::npos;
  for (std::size_t at = source.find(call); at != std::string::npos; at = source.find(call, at + 1))
    if (const auto next = static_cast<unsigned char>(source[at + call.size()]); std::isalnum(next) == 0 && next != '_')
      return at;
  return source.find(call);
}

/// The line of source, with the call underlined if it is to be seen there.
void show_site(TextLayout& layout, const Site& site, const std::string& call, const TextCell& label) {
  if (is_known(site)) layout.paragraph({"  --> ", TextStyle::Blue}, joined({place_and_function(site), callers(site)}));
  if (const std::string path = library_path(site); !path.empty()) layout.paragraph({"      "}, path);
  const std::string source(clipped(boost::trim_copy(site.source), kLongestSource));
  if (source.empty()) {
    if (!label.text.empty()) layout.paragraph({"      "}, label.text);
    return;
  }
  const std::string number = fmt::format("{:>3}", site.line);
  const std::string margin = layout.styled(TextStyle::Blue, std::string(number.size(), ' ') + " |");
  const std::size_t at = find_call(lowered(source), lowered(call));
  const std::size_t column = at == std::string::npos ? 0 : width_of(source.substr(0, at));
  const std::string carets =
      std::string(column, ' ') + std::string(width_of(at == std::string::npos ? source : call), '^');
  const bool fits = number.size() + 4 + carets.size() + width_of(label.text) <= layout.columns();
  layout.line(margin);
  layout.line(layout.styled(TextStyle::Blue, number + " |") + " " + source);
  layout.line(margin + " " + layout.styled(label.style, fits ? joined({carets, label.text}, " ") : carets));
  if (!fits && !label.text.empty()) layout.line(margin + " " + layout.styled(label.style, label.text));
}

void show_places(TextLayout& layout, const Finding& f) {
  const TextStyle style = style_of(f.severity);
  if (!f.touch_site) {
    show_site(layout, f.site, f.call, {demand_of(f), style});
    return;
  }
  show_site(layout, *f.touch_site, "", {"this touch faults", style});
  show_site(layout, f.site, f.call, {joined({"the memory comes from", which_call(f)}, " "), TextStyle::Blue});
}

void show_facts(TextLayout& layout, const FindingGroup& group, const Report& report) {
  std::vector<TextRow> rows;
  for (const LabelledFact& fact : facts_of(group.front(), report))
    rows.push_back({{{fact.label, TextStyle::Bold}, {fact.text}}});
  layout.gap();
  layout.table("ll", rows);
}

void show_variants(TextLayout& layout, const FindingGroup& group) {
  if (group.size() == 1 || group.front().finding->resource.empty()) return;
  std::vector<TextRow> rows;
  for (const auto& [text, profiles] : variants_of(group).entries) rows.push_back({{{"  " + text}, {joined(profiles)}}});
  layout.gap();
  layout.line("  " + layout.styled(TextStyle::Bold, fmt::format("found under {} profiles", group.size())));
  layout.table("ll", rows);
}

void show_holders(TextLayout& layout, const Finding& f) {
  if (!has_holders_to_show(f)) return;
  std::vector<TextRow> rows{
      {{{"held by", TextStyle::Bold}, {}, {f.unit, TextStyle::Bold}, {"given back", TextStyle::Bold}}}};
  std::int64_t rest = 0;
  for (const Holder& holder : f.holders) {
    if (rows.size() > kMostHolders) {
      rest += holder.count;
      continue;
    }
    rows.push_back({{{"  " + (is_known(holder.site) ? place(holder.site) : "-")},
                     {holder.call},
                     {figure(holder.count, f.unit)},
                     {holder.returned == 0 ? "0" : figure(holder.returned, f.unit)}},
                    remarks_on(holder)});
    if (const std::string path = joined({library_path(holder.site), callers(holder.site)}); !path.empty())
      rows.back().remarks.insert(rows.back().remarks.begin(), path);
  }
  if (f.holders.size() > kMostHolders)
    rows.push_back(
        {{{"  " + amount(std::ssize(f.holders) - kMostHolders, "more places")}, {}, {figure(rest, f.unit)}}});
  layout.gap();
  layout.table("llrr", rows);
}

void show_waits(TextLayout& layout, const Finding& f) {
  const std::vector<WaitGroup> groups = wait_groups(f);
  if (groups.empty()) return;
  layout.gap();
  layout.line("  " + layout.styled(TextStyle::Bold, "who waits for whom"));
  for (std::size_t i = 0; i < std::min(groups.size(), kMostWaits); ++i) {
    const Wait& wait = *groups[i].first;
    layout.paragraph({"    "}, wait_line(wait));
    if (is_known(wait.site))
      layout.paragraph({"      at "},
                       joined({place_and_function(wait.site), library_path(wait.site), callers(wait.site)}));
    if (groups[i].ranks.size() > 1)
      layout.paragraph({"      "}, "ranks " + rank_list(groups[i].ranks) + " all wait here");
  }
  if (groups.size() > kMostWaits)
    layout.line(fmt::format("    and others at {} more places; --json lists them", groups.size() - kMostWaits));
}

void show_cause(TextLayout& layout, const Finding& f) {
  if (!f.cause) return;
  layout.gap();
  layout.line("  " + layout.styled(TextStyle::Bold, "cause: " + cause_line(*f.cause)));
  if (!f.cause->evidence.empty()) layout.paragraph({"    "}, f.cause->evidence);
  std::vector<TextRow> rows;
  rows.reserve(f.ruled_out.size());
  for (const Reason& reason : f.ruled_out)
    rows.push_back({{{fmt::format("  not {}:", cause_phrase(reason.cause))}, {reason.evidence}}});
  layout.table("ll", rows);
}

void show_advice(TextLayout& layout, const FindingGroup& group) {
  const Finding& f = *group.front().finding;
  layout.gap();
  for (const std::string& remedy : remedies_of(group)) layout.paragraph({"  help: ", TextStyle::Green}, remedy);
  for (const std::string& note : f.notes) layout.paragraph({"  note: ", TextStyle::Bold}, note);
  if (const std::string reaction = reaction_of(group.front()); !reaction.empty())
    layout.paragraph({"  note: ", TextStyle::Bold}, reaction + (f.vendor_message.empty() ? "" : ":"));
  if (const std::string command = late_command_of(f); !command.empty()) {
    layout.paragraph({"  note: ", TextStyle::Bold}, "this makes it happen:");
    layout.line("        " + command);
  }
  std::istringstream lines(f.vendor_message); // Never wrapped: people search for these words.
  for (std::string line; std::getline(lines, line);) layout.line("        " + line);
  layout.paragraph({"  more: ", TextStyle::Bold}, fmt::format("headroom explain {}", code_of(f).id));
}

} // namespace

void show_finding(TextLayout& layout, const FindingGroup& group, const Report& report) {
  const Finding& f = *group.front().finding;
  const FindingCode& code = code_of(f);
  layout.gap();
  layout.line(layout.styled(style_of(f.severity), fmt::format("{}[{} {}]", level_of(f), code.id, code.name)) +
              layout.styled(TextStyle::Bold, ": " + f.summary));
  if (f.kind == FindingKind::Unfreed) {
    for (const std::string& remedy : remedies_of(group)) layout.paragraph({"  help: ", TextStyle::Green}, remedy);
    return;
  }
  show_places(layout, f);
  show_facts(layout, group, report);
  show_variants(layout, group);
  show_holders(layout, f);
  show_waits(layout, f);
  show_cause(layout, f);
  show_advice(layout, group);
}

void show_ending(TextLayout& layout, const Ending& ending) {
  const bool cut = ending.type == Ending::Type::Cut;
  const TextStyle style = cut ? TextStyle::Yellow : TextStyle::Red;
  layout.gap();
  layout.paragraph({cut ? "incomplete: " : "error: ", style}, ending.message);
  if (ending.site) show_site(layout, *ending.site, ending.call, {"", style});
}

} // namespace headroom::report
