#include "late_commands.hpp"

#include "sim/core/mpi/collectives.hpp"
#include "sim/core/support/counts.hpp"
#include "sim/report/common/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace headroom::forecast {
namespace {

/// How well an argument fits as the length of a loop that has sent so many messages: the same, a few in each round, or
/// one every few rounds.
std::pair<int, std::int64_t> fit_as_length(const std::string& argument, std::int64_t messages) {
  const std::int64_t number = number_in(argument).value_or(0);
  if (number < 2) return {0, 0};
  if (std::abs(number - messages) <= 1) return {3, number};
  if (messages % number == 0) return {2, number};
  return {number % messages == 0 ? 1 : 0, -number};
}

/// Two significant digits, with a little to spare for the rounds that begin or end the loop.
std::int64_t rounded_length(double length) {
  const double enough = length * 1.01 + 2;
  const double unit = std::pow(10, std::max(std::floor(std::log10(enough)) - 1, 0.0));
  return std::llround(std::ceil(enough / unit) * unit);
}

/// False if no argument gives the program's length.
bool lengthen(Words& program, const Lateness& late, double times) {
  const auto fit = [&](const std::string& argument) { return fit_as_length(argument, late.messages); };
  const auto length = std::ranges::max_element(program.begin() + 1, program.end(), {}, fit);
  if (length == program.end() || fit(*length).first == 0) return false;
  const auto steps = static_cast<double>(number_in(*length).value_or(0));
  length->replace(length->rfind('=') + 1, std::string::npos, std::to_string(rounded_length(steps * times)));
  return true;
}

} // namespace

void add_late_commands(Report& report, const std::function<Words(const Verdict&)>& run_under) {
  for (Verdict& verdict : report.verdicts)
    for (Finding& finding : verdict.findings) {
      if (!finding.late || finding.severity != Severity::Warning) continue;
      Lateness& late = *finding.late;
      double times = late.times.value_or(1);
      if (times > 1) times += static_cast<double>(Collectives::kUncountedCalls) / static_cast<double>(late.lead);
      Words program = report.command.empty() ? Words{"PROGRAM"} : report.command;
      if (times > 1 && !lengthen(program, late, times))
        finding.notes.push_back(fmt::format("no argument gives the program's length, so for the command below make its "
                                            "loop {} times as long yourself",
                                            grouped(rounded_length(times))));
      Words words = run_under(verdict);
      words.insert(words.end(), {"--late", std::to_string(late.rank), "--"});
      words.insert(words.end(), program.begin(), program.end());
      late.command = report::command_line(words);
    }
}

} // namespace headroom::forecast
