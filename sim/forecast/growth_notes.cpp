#include "growth_notes.hpp"

#include "sim/core/support/counts.hpp"
#include "sim/report/common/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::forecast {
namespace {

constexpr std::size_t kMostNamed = 6;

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
  Words program = report.command;
  if (headroom.at(1) != "replay" && mark_steps(program, rounds))
    return fmt::format(
        "to settle whether use grows, run this with your real number of steps in place of 1000000: {} -- {}", start,
        report::command_line(program));
  if (headroom.at(1) != "replay")
    return "to settle whether use grows, add --target-steps with your real number of steps, and put {steps} where the "
           "program's arguments have its length. If it reads that from elsewhere, --record three lengths, and give "
           "those traces to headroom replay with --try-steps and --target-steps";
  return fmt::format("to settle whether use grows, record runs of 80, 160 and 320 steps, and run this with your real "
                     "number of steps in place of 1000000: {} --try-steps 80,160,320 80.hrt 160.hrt 320.hrt",
                     start);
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
      if (hurt.size() > kMostNamed) {
        const std::size_t others = hurt.size() - kMostNamed;
        hurt.resize(kMostNamed);
        hurt.back() += fmt::format(" and {} more", others);
      }
      finding.notes.push_back(fmt::format(
          "they will hurt under {}, whose profiles take a request for each, and under any library once the message is "
          "too large to be sent at once",
          report::joined(hurt)));
    }
}

} // namespace headroom::forecast
