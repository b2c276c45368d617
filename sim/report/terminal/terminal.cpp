#include "terminal.hpp"

#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/launches.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/summary.hpp"
#include "sim/report/common/wording.hpp"
#include "terminal_sections.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace headroom {
namespace report {
namespace {

constexpr int kNarrowest = 40;
constexpr int kWidest = 120;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void show_single_verdict(TextLayout& layout, const Report& report, Detail detail) {
  const Verdict& verdict = report.verdicts.front();
  layout.gap();
  if (verdict.outcome == Outcome::Ok && is_unjudged(verdict, "all")) {
    layout.paragraph({"unknown: ", TextStyle::Yellow},
                     fmt::format("{} could not be judged under {}", job_and_target(report), verdict.profile));
  } else if (verdict.outcome == Outcome::Ok || verdict.outcome == Outcome::Incomplete) {
    const bool ended = verdict.outcome == Outcome::Ok;
    layout.paragraph({ended ? "ok: " : "so far: ", ended ? TextStyle::Green : TextStyle::Yellow},
                     fmt::format("{} hit no {}limit of {}", job_and_target(report),
                                 verdict.unjudged.empty() ? "" : "known ", verdict.profile));
    if (!verdict.scaling || detail == Detail::All) show_resources(layout, verdict);
  } else if (verdict.outcome == Outcome::Limit && report.mode == Report::Mode::Run &&
             verdict.ending.type == Ending::Type::Finished && !report.target_steps) {
    layout.paragraph({"note: ", TextStyle::Bold}, "the program ran on to its end");
  }
  ProfilesByText reasons;
  for (const Unjudged& unjudged : verdict.unjudged) reasons.add(unjudged.why, unjudged_name(unjudged));
  for (const auto& [why, resources] : reasons.entries)
    layout.paragraph({"not judged: ", TextStyle::Yellow}, joined({joined(resources), why}, ": "));
  if (could_differ(verdict))
    for (const std::string& why : verdict.could_differ) layout.paragraph({"could differ: ", TextStyle::Yellow}, why);
}

void show_verdicts_of(TextLayout& layout, const Report& report, Detail detail) {
  if (report.verdicts.size() > 1 && detail == Detail::Brief) return show_brief_survey(layout, report);
  for (const FindingGroup& group : finding_groups(report)) show_finding(layout, group, report, FindingPart::All);
  for (const Ending* ending : endings_without_finding(report)) show_ending(layout, *ending);
  if (report.verdicts.size() == 1) show_single_verdict(layout, report, detail);
  if (report.verdicts.size() > 1) show_survey_tables(layout, report);
  if (detail == Detail::All || report.verdicts.size() != 1) return show_scaling(layout, report);
  const Verdict& verdict = report.verdicts.front();
  show_growth(layout, verdict, [&](const Growth& growth) {
    const bool grows = growth.law != Growth::Law::Constant && growth.law != Growth::Law::Falling;
    return growth.fails_from || (verdict.outcome != Outcome::Limit && (grows || is_unjudged(verdict, growth.resource)));
  });
}

void show_report(TextLayout& layout, const Report& report, Detail detail) {
  std::vector<std::string> summaries;
  for (int launch = 1; launch <= std::ssize(report.launches); ++launch) {
    const Report one = of_launch(report, launch);
    layout.gap();
    layout.line(layout.styled(TextStyle::Bold, launch_heading(report, launch)));
    show_verdicts_of(layout, one, detail);
    summaries.push_back(fmt::format("launch {}: {}", launch, summary_of(one)));
  }
  if (report.launches.empty()) {
    show_verdicts_of(layout, report, detail);
    summaries.push_back(summary_of(report));
  }
  layout.gap();
  for (const std::string& note : notes_of(report)) layout.paragraph({"note: ", TextStyle::Bold}, note);
  layout.gap();
  for (const std::string& summary : summaries) layout.line(layout.styled(TextStyle::Bold, "SUMMARY: " + summary));
}

std::string gauge_text(const Gauge& gauge) {
  const std::string holder = gauge.largest && is_known(gauge.largest->site) ? place(gauge.largest->site) : "";
  return fmt::format("{} {} under {}{}", gauge.resource, share(gauge.in_use, gauge.limit, gauge.unit, gauge.provenance),
                     gauge.profile, holder.empty() ? "" : ", most from " + holder);
}

} // namespace
} // namespace report

Terminal Terminal::of(int descriptor) {
  if (isatty(descriptor) == 0 || report::environment("TERM") == "dumb") return {};
  Terminal terminal{.interactive = true, .colour = report::environment("NO_COLOR").empty()};
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    terminal.columns = std::clamp<int>(size.ws_col, report::kNarrowest, report::kWidest);
  return terminal;
}

std::string render_terminal(const Report& report, const Terminal& terminal, Detail detail) {
  report::TextLayout layout(terminal);
  report::show_report(layout, report::printable(report), detail);
  return layout.text();
}

std::string render_progress(const Progress& progress, const Terminal& terminal) {
  std::string text = fmt::format("headroom: {} calls", report::brief_figure(progress.calls, ""));
  if (!progress.gauges.empty()) text += "; " + report::gauge_text(progress.gauges.front());
  const report::TextLayout layout(terminal);
  return layout.styled(report::TextStyle::Faint, report::clipped(report::printable(text), layout.columns() - 1));
}

} // namespace headroom
