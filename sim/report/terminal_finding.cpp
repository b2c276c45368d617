#include "codes.hpp"
#include "narrative.hpp"
#include "sim/core/support/spelling.hpp"
#include "terminal_parts.hpp"
#include "wording.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace headroom::report {
namespace {

constexpr std::size_t kMostHolders = 8;
constexpr std::size_t kMostWaits = 12;
constexpr std::size_t kLongestSource = 200;

Ink ink_of(Severity severity) {
  if (severity == Severity::Note) return Ink::Blue;
  return severity == Severity::Failure ? Ink::Red : Ink::Yellow;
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
void show_site(Screen& screen, const Site& site, const std::string& call, const Cell& label) {
  if (is_known(site)) screen.paragraph({"  --> ", Ink::Blue}, joined({place_and_function(site), callers(site)}));
  if (const std::string path = library_path(site); !path.empty()) screen.paragraph({"      "}, path);
  const std::string source(clipped(boost::trim_copy(site.source), kLongestSource));
  if (source.empty()) {
    if (!label.text.empty()) screen.paragraph({"      "}, label.text);
    return;
  }
  const std::string number = fmt::format("{:>3}", site.line);
  const std::string margin = screen.paint(Ink::Blue, std::string(number.size(), ' ') + " |");
  const std::size_t at = find_call(lowered(source), lowered(call));
  const std::size_t column = at == std::string::npos ? 0 : width_of(source.substr(0, at));
  const std::string carets =
      std::string(column, ' ') + std::string(width_of(at == std::string::npos ? source : call), '^');
  const bool fits = number.size() + 4 + carets.size() + width_of(label.text) <= screen.columns();
  screen.line(margin);
  screen.line(screen.paint(Ink::Blue, number + " |") + " " + source);
  screen.line(margin + " " + screen.paint(label.ink, fits ? joined({carets, label.text}, " ") : carets));
  if (!fits && !label.text.empty()) screen.line(margin + " " + screen.paint(label.ink, label.text));
}

void show_places(Screen& screen, const Finding& f) {
  const Ink ink = ink_of(f.severity);
  if (!f.touch_site) {
    show_site(screen, f.site, f.call, {demand_of(f), ink});
    return;
  }
  show_site(screen, *f.touch_site, "", {"this touch faults", ink});
  show_site(screen, f.site, f.call, {joined({"the memory comes from", which_call(f)}, " "), Ink::Blue});
}

void show_facts(Screen& screen, const Fault& fault, const Report& report) {
  std::vector<Row> rows;
  for (const Statement& fact : facts_of(fault.front(), report))
    rows.push_back({{{fact.label, Ink::Bold}, {fact.text}}});
  screen.gap();
  screen.table("ll", rows);
}

void show_variants(Screen& screen, const Fault& fault) {
  if (fault.size() == 1 || fault.front().finding->resource.empty()) return;
  std::vector<Row> rows;
  for (const auto& [text, profiles] : variants_of(fault).entries) rows.push_back({{{"  " + text}, {joined(profiles)}}});
  screen.gap();
  screen.line("  " + screen.paint(Ink::Bold, fmt::format("found under {} profiles", fault.size())));
  screen.table("ll", rows);
}

void show_holders(Screen& screen, const Finding& f) {
  if (!has_holders_to_show(f)) return;
  std::vector<Row> rows{{{{"held by", Ink::Bold}, {}, {f.unit, Ink::Bold}, {"given back", Ink::Bold}}}};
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
  screen.gap();
  screen.table("llrr", rows);
}

void show_waits(Screen& screen, const Finding& f) {
  const std::vector<WaitGroup> groups = wait_groups(f);
  if (groups.empty()) return;
  screen.gap();
  screen.line("  " + screen.paint(Ink::Bold, "who waits for whom"));
  for (std::size_t i = 0; i < std::min(groups.size(), kMostWaits); ++i) {
    const Wait& wait = *groups[i].first;
    screen.paragraph({"    "}, wait_line(wait));
    if (is_known(wait.site))
      screen.paragraph({"      at "},
                       joined({place_and_function(wait.site), library_path(wait.site), callers(wait.site)}));
    if (groups[i].ranks.size() > 1)
      screen.paragraph({"      "}, "ranks " + rank_list(groups[i].ranks) + " all wait here");
  }
  if (groups.size() > kMostWaits)
    screen.line(fmt::format("    and others at {} more places; --json lists them", groups.size() - kMostWaits));
}

void show_cause(Screen& screen, const Finding& f) {
  if (!f.cause) return;
  screen.gap();
  screen.line("  " + screen.paint(Ink::Bold, "cause: " + cause_line(*f.cause)));
  if (!f.cause->evidence.empty()) screen.paragraph({"    "}, f.cause->evidence);
  std::vector<Row> rows;
  rows.reserve(f.ruled_out.size());
  for (const Reason& reason : f.ruled_out)
    rows.push_back({{{fmt::format("  not {}:", cause_phrase(reason.cause))}, {reason.evidence}}});
  screen.table("ll", rows);
}

void show_advice(Screen& screen, const Fault& fault) {
  const Finding& f = *fault.front().finding;
  screen.gap();
  for (const std::string& remedy : remedies_of(fault)) screen.paragraph({"  help: ", Ink::Green}, remedy);
  for (const std::string& note : f.notes) screen.paragraph({"  note: ", Ink::Bold}, note);
  if (const std::string reaction = reaction_of(fault.front()); !reaction.empty())
    screen.paragraph({"  note: ", Ink::Bold}, reaction + (f.vendor_message.empty() ? "" : ":"));
  std::istringstream lines(f.vendor_message); // Never wrapped: people search for these words.
  for (std::string line; std::getline(lines, line);) screen.line("        " + line);
  screen.paragraph({"  more: ", Ink::Bold}, fmt::format("headroom explain {}", code_of(f).id));
}

} // namespace

void show_fault(Screen& screen, const Fault& fault, const Report& report) {
  const Finding& f = *fault.front().finding;
  const Code& code = code_of(f);
  screen.gap();
  screen.line(screen.paint(ink_of(f.severity), fmt::format("{}[{} {}]", level_of(f), code.id, code.name)) +
              screen.paint(Ink::Bold, ": " + f.summary));
  if (f.kind == FindingKind::Unfreed) {
    for (const std::string& remedy : remedies_of(fault)) screen.paragraph({"  help: ", Ink::Green}, remedy);
    return;
  }
  show_places(screen, f);
  show_facts(screen, fault, report);
  show_variants(screen, fault);
  show_holders(screen, f);
  show_waits(screen, f);
  show_cause(screen, f);
  show_advice(screen, fault);
}

void show_ending(Screen& screen, const Ending& ending) {
  const bool cut = ending.type == Ending::Type::Cut;
  const Ink ink = cut ? Ink::Yellow : Ink::Red;
  screen.gap();
  screen.paragraph({cut ? "incomplete: " : "error: ", ink}, ending.message);
  if (ending.site) show_site(screen, *ending.site, ending.call, {"", ink});
}

} // namespace headroom::report
