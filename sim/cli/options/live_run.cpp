#include "live_run.hpp"

#include "sim/core/diagnosis/phrases.hpp"
#include "sim/core/support/counts.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/launch/target_ranks.hpp"
#include "sim/launch/target_steps.hpp"
#include "sim/process/command_line.hpp"
#include "sim/replay/files.hpp"

#include <fmt/format.h>

#include <charconv>
#include <utility>

namespace headroom::cli {
namespace {

constexpr double kLongestTimeout = 1e7;

process::Seconds parse_seconds(OptionValue text) {
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  const bool whole = error == std::errc{} && (*end == '\0' || std::string_view(end) == "s");
  if (whole && seconds > 0 && seconds <= kLongestTimeout) return process::Seconds(seconds);
  throw UserError(fmt::format("'{}' is not a number of seconds above 0 and up to {:.0f}", text, kLongestTimeout));
}

std::int64_t parse_stack_size(OptionValue text) {
  const std::int64_t bytes = parse_size(text);
  if (bytes >= launch::kSmallestStack && bytes <= launch::kLargestStack) return bytes;
  throw UserError(fmt::format("a stack has from {} to {}, not '{}'", format_size(launch::kSmallestStack),
                              format_size(launch::kLargestStack), text));
}

/// Repeats as enacted runs the verdicts that could differ.
void confirm_verdicts(Report& report, launch::Launcher& launcher, const platform::JobLayout& layout,
                      const std::vector<Profile>& profiles) {
  if (launcher.is_recording()) {
    report.notes.emplace_back("--confirm does nothing for a program that can only be recorded");
    return;
  }
  std::vector<launch::RunOrder> orders;
  for (const Verdict& verdict : report.verdicts)
    if (!verdict.could_differ.empty())
      orders.push_back(
          {layout, {*std::ranges::find(profiles, verdict.profile, &Profile::name)}, launch::LaunchMode::Enact});
  launcher.launch_ahead(orders);
  for (Verdict& verdict : report.verdicts)
    for (const Profile& profile : profiles) {
      if (profile.name != verdict.profile || verdict.could_differ.empty() || launcher.interrupted()) continue;
      Verdict enacted = launcher.launch({layout, {profile}, launch::LaunchMode::Enact}).verdicts.at(0);
      if (enacted.outcome == Outcome::Incomplete) {
        report.notes.push_back(fmt::format("{} is not confirmed: {}.", profile.name, enacted.ending.message));
        // The run that would have shown a hang did not end.
        if (verdict.outcome != Outcome::Ok) continue;
        verdict.outcome = Outcome::Incomplete;
        verdict.timings = Timings::Observed;
        verdict.ending = {Ending::Type::Cut,
                          "the run that was to confirm a verdict did not end: " + enacted.ending.message};
        continue;
      }
      verdict = std::move(enacted);
      verdict.confirmed = true;
    }
}

void check_steps(const LiveRun& run, const Words& command) {
  run.steps.check();
  const bool takes_steps = std::ranges::any_of(
      command, [](const std::string& word) { return word.find(launch::kStepsPlaceholder) != std::string::npos; });
  if (takes_steps && !run.steps.target) throw UserError("{steps} in the program's arguments goes with --target-steps");
  if (!run.steps.target) return;
  if (!takes_steps && !command.empty())
    throw UserError("--target-steps needs {steps} in the program's arguments, where the number of steps goes. "
                    "If it reads that from a file, --record three lengths, and give them to headroom replay");
  if (run.confirm || !run.settings.observers.empty())
    throw UserError("--target-steps cannot be combined with --confirm, --watch or --steps");
}

Report simulate_lengths(const LiveRun& run, const Words& command, const std::vector<Profile>& profiles) {
  launch::LaunchSettings settings = run.settings;
  settings.trace.clear();
  launch::Launcher launcher(command, settings);
  launch::StepTarget target{*run.steps.target, run.steps.lengths};
  std::ranges::sort(target.lengths);
  auto [report, trace] = launch::forecast_over_steps(target, launcher, run.layout, profiles);
  if (run.mode == launch::LaunchMode::Enact) report.mode = Report::Mode::Run;
  if (run.target_ranks) launch::forecast_over_ranks(report, *run.target_ranks, launcher, run.layout, profiles);
  if (run.settings.trace.empty()) return report;
  if (trace.empty())
    report.notes.emplace_back("no trace was written, since the runs did not get to their end");
  else
    replay::save_trace(*replay::open_trace(trace), run.settings.trace, run.overwrite);
  return report;
}

Report simulate(LiveRun& run, const Words& command, const std::vector<Profile>& profiles) {
  if (run.steps.target) return simulate_lengths(run, command, profiles);
  launch::Launcher launcher(command, run.settings);
  Report report = launcher.launch({run.layout, profiles, run.mode});
  run.observers.leave_terminal();
  if (run.confirm) confirm_verdicts(report, launcher, run.layout, profiles);
  if (run.target_ranks) launch::forecast_over_ranks(report, *run.target_ranks, launcher, run.layout, profiles);
  return report;
}

} // namespace

void LiveRun::add_layout_to(OptionList& options) {
  options.push_back({"-n,--np", "N", "the number of ranks (also -np)",
                     [this](OptionValue text) { layout.ranks = parse_count(text, platform::kMostRanks); },
                     Option::Occurrence::Required});
  options.push_back({"--target-ranks", "N", "also run a few small rank counts, and forecast what fails at N",
                     [this](OptionValue text) { target_ranks = parse_count(text, platform::kMostTargetRanks); }});
  steps.add_to(options,
               "run a few short lengths, put in place of {steps} in the arguments, and forecast a run of N steps",
               "those lengths, as 20,40,80 (default: these, and longer ones while the forecast is unsure)");
  add_cluster_options(options, layout.machine);
}

void LiveRun::add_to(OptionList& options) {
  const bool one = mode == launch::LaunchMode::Enact;
  options.insert(options.begin(), profiles_option(profiles));
  if (one) {
    options.front().help = "the MPI library; 'headroom profiles' lists them (default: the machine's)";
    options.front().occurrence = Option::Occurrence::Optional;
  }
  add_node_options(options, layout.machine);
  models.add_to(options);
  reports.add_to(options);
  if (one) observers.add_watch_to(options);
  observers.add_steps_to(options, reports);
  options.push_back(
      {"--record", "TRACE", "also write the run's trace, for 'headroom replay'", [this](OptionValue text) {
         if (text.empty()) throw UserError("the name is empty");
         settings.trace = std::filesystem::absolute(text);
       }});
  options.push_back({"--overwrite", "", "replace that trace if it exists", [this](OptionValue) { overwrite = true; }});
  options.push_back({"--late", "RANK", "let that rank be as late as the program allows", [this](OptionValue text) {
                       settings.late = text == "0" ? 0 : parse_count(text, platform::kMostRanks);
                     }});
  options.push_back({"--stack-size", "SIZE", "each rank's stack, as 64MiB (default: ulimit -s)",
                     [this](OptionValue text) { settings.stack_bytes = parse_stack_size(text); }});
  options.push_back({"--launcher", "COMMAND",
                     "the real launcher for a program that must be recorded (default: that of its MPI)",
                     [this](OptionValue text) {
                       settings.launcher = process::split_command(text);
                       if (settings.launcher.empty()) throw UserError("the command is empty");
                     }});
  options.push_back({"--timeout", "SECONDS", "stop a run after this much real time, and report what it used so far",
                     [this](OptionValue text) { settings.timeout = parse_seconds(text); }});
  options.push_back({"-v,--verbose", "", "log what headroom does", [this](OptionValue) { settings.verbose = true; }});
}

int LiveRun::execute(const Words& command) {
  if (mode == launch::LaunchMode::Enact && profiles.empty() && models.overrides.machine.empty())
    throw UserError("missing --profile or --machine; 'headroom profiles' and 'headroom machines' list them");
  const Selection selection(profiles, models, layout.machine);
  const std::vector<Profile>& chosen = selection.profiles;
  const platform::MachineSpec typed = std::exchange(layout.machine, selection.machine);
  if (mode == launch::LaunchMode::Enact && chosen.size() != 1)
    throw UserError(fmt::format("'{0}' stands for {1} profiles, and a run takes one; for all of them, use "
                                "'headroom survey --profile {0}'",
                                fmt::join(profiles, ","), chosen.size()));
  Paths in_use = files_named(profiles, models, layout.machine);
  in_use.push_back(settings.trace);
  if (!command.empty()) in_use.emplace_back(command.front());
  reports.check(in_use);
  if (!settings.trace.empty()) replay::check_new_trace(settings.trace, overwrite);
  settings.may_record = !layout.smpirun_options;
  settings.repeats = confirm || target_ranks || steps.target;
  for (RunObserver* observer : observers.make(chosen.size(), layout.ranks)) settings.observers.push_back(observer);
  settings.progress = !observers.has_terminal();
  check_steps(*this, command);
  if (settings.late >= layout.ranks)
    throw UserError(fmt::format("--late: a job of {} has no rank {}", amount(layout.ranks, "ranks"), *settings.late));
  Report report = simulate(*this, command, chosen);
  selection.describe_in(report);
  if (report.unwritten_trace) report.notes.push_back("the recording is incomplete: " + *report.unwritten_trace);
  return reports.deliver(std::move(report),
                         [&](Report& shown) { add_next_commands(shown, true, profiles, models, typed); });
}

} // namespace headroom::cli
