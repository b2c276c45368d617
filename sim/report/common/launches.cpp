#include "launches.hpp"

#include "wording.hpp"

#include <fmt/core.h>

namespace headroom::report {

std::string launch_heading(const Report& report, int launch) {
  const auto& [command, ranks, nodes] = report.launches.at(static_cast<std::size_t>(launch) - 1);
  return fmt::format("launch {} of {}{}", launch, report.launches.size(),
                     ranks > 0 ? ": " + job_line({report.mode, command, ranks, nodes}) : "");
}

Report of_launch(const Report& report, int launch) {
  const auto& [command, ranks, nodes] = report.launches.at(static_cast<std::size_t>(launch) - 1);
  Report one{.mode = report.mode,
             .command = command,
             .ranks = ranks,
             .nodes = nodes,
             .machine = report.machine,
             .is_of_all_profiles = report.is_of_all_profiles};
  for (const Verdict& verdict : report.verdicts)
    if (verdict.launch == launch) one.verdicts.push_back(verdict);
  return one;
}

Report with_launches_in_names(Report report) {
  for (Verdict& verdict : report.verdicts)
    if (verdict.launch) verdict.profile += fmt::format(" (launch {})", *verdict.launch);
  for (int launch = 1; launch <= std::ssize(report.launches); ++launch)
    report.notes.push_back(launch_heading(report, launch));
  return report;
}

} // namespace headroom::report
