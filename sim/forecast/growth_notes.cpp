#include "growth_notes.hpp"

#include "sim/core/support/counts.hpp"
#include "sim/report/common/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::forecast {
namespace {

/// The argument that says how often the loop ran, or else the only number. False if there is no telling.
bool mark_steps(Words& command, std::int64_t rounds) {
  const auto is_number = [](const std::string& word) { return number_in(word).has_value(); };
  auto steps = std::ranges::find(command, rounds, number_in);
  if (steps == command.end() && std::ranges::count_if(command, is_number) == 1)
    steps = std::ranges::find_if(command, is_number);
  if (steps == command.end()) return false;
  steps->replace(steps->rfind('=') + 1, std::string::npos, "{steps}");
  return true;
}

std::string settling_note(const Report& report, const Words& headroom, std::int64_t rounds) {
  const std::string start = report::command_line(headroom) + " --target-steps 1000000";
  if (headroom.at(1) == "replay")
    return fmt::format("to settle whether use grows, record runs of 20, 40 and 80 steps, and give your real length for "
                       "the million: {} "
                       "--try-steps 20,40,80 20.hrt 40.hrt 80.hrt",
                       start);
  Words program = report.command;
  const bool is_marked = mark_steps(program, rounds);
  return fmt::format("to settle whether use grows, {}give your real length for the million: {} -- {}",
                     is_marked ? "" : "put {steps} where the program takes its number of steps, and ", start,
                     report::command_line(program));
}

bool is_hurt_by_request(const Profile& profile, std::int64_t bytes) {
  const auto requests =
      std::ranges::find(profile.models, "requests", [](const Profile::Choice& model) { return model.type->name; });
  if (requests == profile.models.end()) return false;
  const Limit instant = requests->settings.limit("instant_send");
  const Limit cap = requests->settings.limit("cap");
  const bool costs_nothing = cap.known && !cap.value && !instant.known;
  return !costs_nothing && !requests->settings.limit("send_cap").value &&
         (!instant.known || instant.exceeded_by(bytes));
}

} // namespace

void add_settling_command(Report& report, const Words& headroom) {
  for (const Verdict& verdict : report.verdicts)
    for (const Finding& finding : verdict.findings)
      if (finding.undecided_rounds)
        return report.notes.push_back(settling_note(report, headroom, *finding.undecided_rounds));
}

void name_libraries_hurt(Report& report, const std::function<std::vector<Profile>()>& libraries) {
  std::optional<std::vector<Profile>> all;
  for (Verdict& verdict : report.verdicts)
    for (Finding& finding : verdict.findings) {
      if (!finding.built_in_request_bytes) continue;
      if (!all) all = libraries();
      Words hurt;
      for (const bool current : {true, false})
        for (const Profile& profile : *all)
          if (profile.current == current && is_hurt_by_request(profile, *finding.built_in_request_bytes))
            hurt.push_back(profile.name);
      finding.notes.push_back(fmt::format(
          "they will hurt under {}, whose profiles take a request for each, and under any library once the message is "
          "too large to be sent at once",
          report::joined(hurt)));
    }
}

} // namespace headroom::forecast
