// A survey on one screen.
#include "sim/report/common/codes.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/outcome_rows.hpp"
#include "sim/report/common/summary.hpp"
#include "sim/report/common/wording.hpp"
#include "terminal_sections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headroom::report {
namespace {

constexpr std::size_t kMostFaultsShown = 4;
constexpr std::size_t kMostOfEach = 3; ///< Of the things that get one line.

std::vector<const Verdict*> verdicts_where(const Report& report, bool are_of_interest) {
  std::vector<const Verdict*> verdicts = in_reading_order(report);
  std::erase_if(verdicts, [&](const Verdict* verdict) { return is_of_interest(*verdict, report) != are_of_interest; });
  return verdicts;
}

void show_in_one_line(TextLayout& layout, const ProfileFinding& found, const Report& report) {
  const Finding& f = *found.finding;
  const std::string where = is_known(blamed_site(f)) ? place(blamed_site(f)) : "";
  layout.paragraph({fmt::format("{}[{}]: ", level_of(f), code_of(f).id), TextStyle::Bold},
                   joined({f.summary, f.summary.find(where) == std::string::npos ? "at " + where : "",
                           is_of_interest(*found.verdict, report) ? "" : "under the older " + found.verdict->profile}));
}

/// Gives the faults that are left for one line each.
std::vector<const Fault*> show_faults(TextLayout& layout, const std::vector<Fault>& faults, const Report& report) {
  std::vector<const Fault*> rest;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    const ProfileFinding& first = faults[i].first();
    const Severity severity = first.finding->severity;
    // A failure under an older library alone still decides the exit code.
    if (is_of_interest(*first.verdict, report) ? severity != Severity::Note && i < kMostFaultsShown
                                               : severity == Severity::Failure && i == 0)
      show_finding(layout, faults[i].groups.front(), report, i == 0 ? FindingPart::Diagnosis : FindingPart::Answer);
    else if (is_of_interest(*first.verdict, report) || severity != Severity::Note)
      rest.push_back(&faults[i]);
  }
  return rest;
}

void show_other_faults(TextLayout& layout, const std::vector<const Fault*>& faults, const Report& report) {
  layout.gap();
  for (const Fault* fault : std::span(faults).first(std::min(faults.size(), kMostOfEach)))
    show_in_one_line(layout, fault->first(), report);
  if (faults.size() > kMostOfEach)
    layout.line(fmt::format("and {} more; --all shows them", faults.size() - kMostOfEach));
}

void show_heading(TextLayout& layout, const Report& report, const std::vector<const Verdict*>& verdicts) {
  const std::string libraries = report.is_of_all_profiles
                                    ? fmt::format("the {} libraries in use today", verdicts.size())
                                    : fmt::format("{} profiles", verdicts.size());
  const auto all_at_most = [&](VerdictStatus status) {
    return std::ranges::all_of(verdicts, [&](const Verdict* verdict) { return status_of(*verdict) <= status; });
  };
  const std::string job = job_and_target(report);
  layout.gap();
  if (all_at_most(VerdictStatus::Unknown) && !has_outcome(report, Outcome::Limit) &&
      std::ranges::none_of(verdicts, [](const Verdict* verdict) { return is_unjudged(*verdict, "all"); }))
    layout.paragraph(
        {"ok: ", TextStyle::Green},
        fmt::format("{} hit no {}limit of {}", job, all_at_most(VerdictStatus::Pass) ? "" : "known ", libraries));
  else
    layout.paragraph({report.mode == Report::Mode::Replay ? "replay: " : "survey: ", TextStyle::Bold},
                     fmt::format("{} under {}", job, libraries));
}

void show_rows(TextLayout& layout, const Report& report, const std::vector<Fault>& faults) {
  std::vector<TextRow> rows;
  for (const OutcomeRow& row : outcome_rows(report, faults)) {
    std::vector<std::string> names;
    for (const Verdict* verdict : row.verdicts)
      names.push_back(name_with_machines(*verdict) + (could_differ(*verdict) ? "*" : ""));
    rows.push_back(
        {{{std::string(name_of(row.status)), style_of(row.status)}, {joined({row.reason, joined(names)}, ": ")}}});
  }
  layout.table("ll", rows);
}

/// A reason that most libraries have is one of the program, or of the forecast. The others are in --all.
void show_caveats(TextLayout& layout, const Report& report, const std::vector<const Verdict*>& verdicts) {
  ProfilesByText differing;
  ProfilesByText unjudged;
  for (const Verdict* verdict : verdicts) {
    if (could_differ(*verdict))
      for (const std::string& why : verdict->could_differ) differing.add(why, verdict->profile);
    for (const Unjudged& one : verdict->unjudged)
      if (verdict->outcome == Outcome::Ok && !one.why.empty()) unjudged.add(one.why, verdict->profile);
  }
  differing.entries.resize(std::min(differing.entries.size(), kMostOfEach));
  for (const auto& [why, profiles] : differing.entries)
    layout.paragraph({"  * could differ: ", TextStyle::Yellow}, why);
  if (!differing.entries.empty() && report.mode == Report::Mode::Survey)
    layout.line("    --confirm settles this with a run under each such profile");
  std::erase_if(unjudged.entries, [&](const auto& entry) {
    return 2 * entry.second.size() < verdicts.size() && entry.first.find("would settle it") == std::string::npos;
  });
  unjudged.entries.resize(std::min(unjudged.entries.size(), kMostOfEach - 1));
  for (const auto& [why, profiles] : unjudged.entries) layout.paragraph({"  not judged: ", TextStyle::Yellow}, why);
}

void show_fullest(TextLayout& layout, const std::vector<const Verdict*>& verdicts) {
  const auto fullest_verdict =
      std::ranges::max_element(verdicts, {}, [](const Verdict* v) { return fullest_share(*v); });
  if (const std::string line = fullest_line(**fullest_verdict); !line.empty())
    layout.paragraph({"  "}, fmt::format("{}, under {}", line, (*fullest_verdict)->profile));
}

} // namespace

void show_brief_survey(TextLayout& layout, const Report& report) {
  const std::vector<Fault> faults = faults_of(report);
  const std::vector<const Verdict*> listed = verdicts_where(report, true);
  const std::vector<const Verdict*> older = verdicts_where(report, false);
  const std::vector<const Fault*> rest = show_faults(layout, faults, report);
  const std::vector<const Ending*> endings = endings_without_finding(report);
  for (const Ending* ending : std::span(endings).first(std::min(endings.size(), kMostOfEach)))
    show_ending(layout, *ending);
  if (!faults.empty())
    show_growth(layout, *faults.front().first().verdict, [&](const Growth& growth) {
      return growth.fails_from && growth.resource == faults.front().first().finding->resource;
    });

  show_heading(layout, report, listed);
  show_rows(layout, report, faults);
  show_caveats(layout, report, listed);
  if (!listed.empty() &&
      std::ranges::all_of(listed, [](const Verdict* v) { return status_of(*v) <= VerdictStatus::Unknown; }))
    show_fullest(layout, listed);
  const auto hits_limit = [](const Verdict* verdict) { return verdict->outcome == Outcome::Limit; };
  const bool only_older_fail = std::ranges::any_of(older, hits_limit) && std::ranges::none_of(listed, hits_limit);
  if (!older.empty())
    layout.paragraph(
        {"  "}, fmt::format("{} older libraries and other builds: {}{}", older.size(), tally_of(older),
                            only_older_fail ? ". They make the exit code 3; --profile current leaves them out" : ""));
  const bool names_machines = std::ranges::any_of(listed, [](const Verdict* v) { return !v->machines.empty(); });
  layout.paragraph({"  "},
                   fmt::format("--all shows every table{}",
                               names_machines ? "; --machine NAME judges a machine's own nodes and settings" : ""));
  show_other_faults(layout, rest, report);
}

} // namespace headroom::report
