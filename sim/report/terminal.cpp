#include "terminal.hpp"

#include "narrative.hpp"
#include "printable.hpp"
#include "summary.hpp"
#include "terminal_parts.hpp"
#include "wording.hpp"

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

void show_lone_verdict(Screen& screen, const Report& report) {
  const Verdict& verdict = report.verdicts.front();
  screen.gap();
  if (verdict.outcome == Outcome::Ok || verdict.outcome == Outcome::Incomplete) {
    const bool ended = verdict.outcome == Outcome::Ok;
    screen.paragraph({ended ? "ok: " : "so far: ", ended ? Ink::Green : Ink::Yellow},
                     fmt::format("{} hit no {}limit of {}", job_line(report), verdict.unjudged.empty() ? "" : "known ",
                                 verdict.profile));
    show_resources(screen, verdict);
  } else if (verdict.outcome == Outcome::Limit && report.mode == Report::Mode::Run &&
             verdict.ending.type == Ending::Type::Finished) {
    screen.paragraph({"note: ", Ink::Bold}, "the program ran on to its end");
  }
  ByText reasons;
  for (const Unjudged& unjudged : verdict.unjudged) reasons.add(unjudged.why, unjudged.resource);
  for (const auto& [why, resources] : reasons.entries)
    screen.paragraph({"not judged: ", Ink::Yellow}, joined({joined(resources), why}, ": "));
  if (is_unsettled(verdict))
    for (const std::string& why : verdict.could_differ) screen.paragraph({"could differ: ", Ink::Yellow}, why);
}

void show_report(Screen& screen, const Report& report) {
  const bool alone = report.verdicts.size() == 1;
  if (report.verdicts.size() > 1) show_survey(screen, report);
  for (const Fault& fault : faults_of(report)) show_fault(screen, fault, report);
  for (const Ending* ending : own_endings(report)) show_ending(screen, *ending);
  if (alone) show_lone_verdict(screen, report);
  show_scaling(screen, report);
  screen.gap();
  for (const std::string& note : notes_of(report)) screen.paragraph({"note: ", Ink::Bold}, note);
  screen.gap();
  screen.line(screen.paint(Ink::Bold, "SUMMARY: " + summary_of(report)));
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

std::string render_terminal(const Report& report, const Terminal& terminal) {
  report::Screen screen(terminal);
  report::show_report(screen, report::printable(report));
  return screen.text();
}

std::string render_progress(const Progress& progress, const Terminal& terminal) {
  std::string text = fmt::format("headroom: {} calls", report::brief_figure(progress.calls, ""));
  if (!progress.gauges.empty()) text += "; " + report::gauge_text(progress.gauges.front());
  const report::Screen screen(terminal);
  return screen.paint(report::Ink::Faint, report::clipped(report::printable(text), screen.columns() - 1));
}

} // namespace headroom
