#include "sim/core/support/spelling.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/common/faults.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/wording.hpp"
#include "terminal_sections.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace headroom::report {
namespace {

constexpr std::size_t kMostHolders = 8;
constexpr std::size_t kMostWaits = 12;
constexpr std::size_t kMostInBrief = 3; ///< Of holders, waits and remedies each.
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

bool says_when(const LabelledFact& fact) { return fact.label == "forecast" || fact.label == "risk"; }

void show_when(TextLayout& layout, const ProfileFinding& found, const Report& report) {
  const std::vector<LabelledFact> facts = facts_of(found, report);
  const auto when = std::ranges::find_if(facts, says_when);
  const bool is_compared = report.verdicts.size() > 1 && !found.finding->resource.empty();
  const bool has_happened = is_compared && found.finding->severity == Severity::Failure;
  if (when == facts.end() && !has_happened) return;
  const std::string library = !is_compared                             ? ""
                              : is_of_interest(*found.verdict, report) ? "under " + found.verdict->profile
                                                                       : "under the older " + found.verdict->profile;
  layout.paragraph({"  when: ", TextStyle::Bold}, joined({library, when != facts.end() ? when->text : "in this run"}));
}

void show_facts(TextLayout& layout, const FindingGroup& group, const Report& report, FindingPart part) {
  const auto is_brief = [](const std::string& label) {
    return label == "limit" || label == "value" || label == "at the end" || label == "timing";
  };
  std::vector<TextRow> rows;
  for (const LabelledFact& fact : facts_of(group.front(), report))
    if (part == FindingPart::All ? !says_when(fact) : is_brief(fact.label))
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

std::vector<std::string> remarks_under(const Holder& holder, const Site& shown) {
  std::vector<std::string> remarks = remarks_on(holder);
  const auto path_of = [](const Site& site) { return joined({library_path(site), callers(site)}); };
  if (const std::string path = path_of(holder.site); !path.empty() && path != path_of(shown))
    remarks.insert(remarks.begin(), path);
  return remarks;
}

void show_holders(TextLayout& layout, const Finding& f, std::size_t most) {
  if (!has_holders_to_show(f)) return;
  const auto holders = std::span(f.holders).first(std::min(most, f.holders.size()));
  std::vector<TextRow> rows{
      {{{"held by", TextStyle::Bold}, {}, {f.unit, TextStyle::Bold}, {"given back", TextStyle::Bold}}}};
  std::map<std::string, std::size_t> times_said;
  for (const Holder& holder : holders) {
    rows.push_back({{{"  " + (is_known(holder.site) ? place(holder.site) : "-")},
                     {holder.call},
                     {figure(holder.count, f.unit)},
                     {holder.returned == 0 ? "0" : figure(holder.returned, f.unit)}},
                    remarks_under(holder, f.site)});
    for (const std::string& remark : rows.back().remarks) ++times_said[remark];
  }
  for (const auto& [remark, times] : times_said) {
    if (times < std::max<std::size_t>(holders.size(), 2)) continue;
    for (TextRow& row : rows) std::erase(row.remarks, remark);
    rows.back().remarks.push_back("all of these: " + remark);
  }
  std::int64_t rest = 0;
  for (const Holder& holder : std::span(f.holders).subspan(holders.size())) rest += holder.count;
  if (const auto more = std::ssize(f.holders) - std::ssize(holders); more > 0)
    rows.push_back({{{"  " + amount(more, "more places")}, {}, {figure(rest, f.unit)}}});
  layout.gap();
  layout.table("llrr", rows);
}

void show_waits(TextLayout& layout, const Finding& f, std::size_t most) {
  const std::vector<WaitGroup> groups = wait_groups(f);
  if (groups.empty()) return;
  layout.gap();
  layout.line("  " + layout.styled(TextStyle::Bold, "who waits for whom"));
  for (const WaitGroup& group : std::span(groups).first(std::min(groups.size(), most))) {
    const Wait& wait = *group.first;
    layout.paragraph({"    "}, wait_line(wait));
    if (is_known(wait.site))
      layout.paragraph({"      at "},
                       joined({place_and_function(wait.site), library_path(wait.site), callers(wait.site)}));
    if (const std::string company = group.company(); !company.empty()) layout.paragraph({"      "}, company);
  }
  if (groups.size() > most) layout.line(fmt::format("    and {} more; --json lists them", groups.size() - most));
}

void show_cause(TextLayout& layout, const Finding& f, FindingPart part) {
  if (!f.cause) return;
  layout.gap();
  layout.line("  " + layout.styled(TextStyle::Bold, "cause: " + cause_line(*f.cause)));
  if (!f.cause->evidence.empty()) layout.paragraph({"    "}, f.cause->evidence);
  if (part != FindingPart::All) return;
  std::vector<TextRow> rows;
  rows.reserve(f.ruled_out.size());
  for (const Reason& reason : f.ruled_out)
    rows.push_back({{{fmt::format("  not {}:", cause_phrase(reason.cause))}, {reason.evidence}}});
  layout.table("ll", rows);
}

void show_remedies(TextLayout& layout, FindingGroup group, const Report& report, FindingPart part) {
  if (part != FindingPart::All)
    group.erase(std::remove_if(group.begin() + 1, group.end(),
                               [&](const ProfileFinding& found) { return !is_of_interest(*found.verdict, report); }),
                group.end());
  std::vector<std::string> remedies = remedies_of(group);
  if (part != FindingPart::All) remedies.resize(std::min(remedies.size(), kMostInBrief));
  for (const std::string& remedy : remedies) layout.paragraph({"  help: ", TextStyle::Green}, remedy);
}

void show_notes(TextLayout& layout, const FindingGroup& group, FindingPart part) {
  const Finding& f = *group.front().finding;
  if (part == FindingPart::All) layout.gap();
  for (const std::string& note : f.notes) layout.paragraph({"  note: ", TextStyle::Bold}, note);
  const std::string reaction = part == FindingPart::All ? reaction_of(group.front()) : "";
  if (!reaction.empty())
    layout.paragraph({"  note: ", TextStyle::Bold}, reaction + (f.vendor_message.empty() ? "" : ":"));
  std::istringstream lines(part == FindingPart::All ? f.vendor_message : ""); // Never wrapped: people search for them.
  for (std::string line; std::getline(lines, line);) layout.line("        " + line);
  if (const std::string command = late_command_of(f); !command.empty()) {
    layout.paragraph({"  note: ", TextStyle::Bold}, "this makes it happen:");
    layout.line("        " + command);
  }
  layout.paragraph({"  more: ", TextStyle::Bold}, fmt::format("headroom explain {}", code_of(f).id));
}

} // namespace

void show_finding(TextLayout& layout, const FindingGroup& group, const Report& report, FindingPart part) {
  const Finding& f = *group.front().finding;
  const FindingCode& code = code_of(f);
  layout.gap();
  layout.line(layout.styled(style_of(f.severity), fmt::format("{}[{} {}]", level_of(f), code.id, code.name)) +
              layout.styled(TextStyle::Bold, ": " + f.summary));
  if (f.kind != FindingKind::Unfreed) {
    show_places(layout, f);
    show_when(layout, group.front(), report);
  }
  show_remedies(layout, group, report, part);
  if (f.kind == FindingKind::Unfreed || part == FindingPart::Answer) return;
  const bool is_whole = part == FindingPart::All;
  show_facts(layout, group, report, part);
  if (is_whole) show_variants(layout, group);
  show_holders(layout, f, is_whole ? kMostHolders : kMostInBrief);
  show_waits(layout, f, is_whole ? kMostWaits : kMostInBrief);
  show_cause(layout, f, part);
  show_notes(layout, group, part);
}

void show_ending(TextLayout& layout, const Ending& ending) {
  const bool cut = ending.type == Ending::Type::Cut;
  const TextStyle style = cut ? TextStyle::Yellow : TextStyle::Red;
  layout.gap();
  layout.paragraph({cut ? "incomplete: " : "error: ", style}, ending.message);
  if (ending.site) show_site(layout, *ending.site, ending.call, {"", style});
}

} // namespace headroom::report
