#include "sim/replay/replay.hpp"

#include "sim/cli/options/observer_options.hpp"
#include "sim/cli/options/step_options.hpp"
#include "sim/core/support/counts.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/forecast/ranks/from_recordings.hpp"
#include "sim/forecast/recordings.hpp"
#include "sim/platform/timed_replay.hpp"
#include "sim/replay/launches.hpp"

namespace headroom::cli {
namespace {

class ReplayCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"replay", "Judge a recorded run under every MPI library", "TRACE..."};
    syntax.options.push_back(profiles_option(profiles_));
    add_cluster_options(syntax.options, machine_);
    add_node_options(syntax.options, machine_);
    for (Option& option : syntax.options)
      if (const std::size_t start = option.help.find("(default");
          option.names != "--profile" && start != std::string::npos)
        option.help = option.help.substr(0, start) + "(default: as in the trace)";
    syntax.options.push_back(
        {"--target-ranks", "N", "forecast a job of N ranks from two or more traces of smaller ones",
         [this](OptionValue text) { target_ranks_ = parse_count(text, platform::kMostTargetRanks); }});
    steps_.add_to(syntax.options, "forecast a run of N steps from two or more traces of shorter ones",
                  "the length of each trace, as 20,40,80 (default: the number in which their commands differ)");
    models_.add_to(syntax.options);
    reports_.add_to(syntax.options);
    observers_.add_steps_to(syntax.options, reports_);
    return syntax;
  }

  int run(const Words& operands) override {
    if (!target_ranks_ || !steps_.target) steps_.check();
    if (!steps_.target && !target_ranks_ && operands.size() != 1)
      throw UserError("'headroom replay' takes one trace, or several with --target-steps or --target-ranks");
    if (target_ranks_ && !machine_.platform.empty())
      throw UserError("--target-ranks takes --machine or the options for a node, not --platform");
    if (steps_.target && operands.size() < 2)
      throw UserError("--target-steps needs two or more traces, of different lengths");
    const Selection selection(profiles_, models_, machine_);
    Paths in_use = files_named(profiles_, models_, machine_);
    in_use.insert(in_use.end(), operands.begin(), operands.end());
    reports_.check(in_use);
    if (machine_.platform.empty() && !machine_.hostfile.empty()) throw UserError("--hostfile goes with --platform");
    replay::MachineOverrides changes{{}, selection.machine.node};
    platform::TimedReplay timed{};
    if (!machine_.platform.empty())
      changes.machine = (timed = platform::time_on_platform(operands.front(), selection.machine)).machine;
    Report report = target_ranks_   ? forecast_ranks(operands, selection)
                    : steps_.target ? forecast(operands, selection.profiles, changes)
                                    : judge(operands.front(), selection.profiles, changes);
    selection.describe_in(report);
    if (!steps_.target) report.simulated_seconds = timed.seconds;
    report.notes.insert(report.notes.end(), timed.notes.begin(), timed.notes.end());
    return reports_.deliver(std::move(report), [&](Report& shown) {
      add_next_commands(shown, is_of_live_run_, profiles_, models_, machine_);
    });
  }

 private:
  Report judge(const std::string& trace, const std::vector<Profile>& profiles,
               const replay::MachineOverrides& changes) {
    return replay::replay_launches(replay::Launches(trace), profiles, changes, [&](const trace::Contents& first) {
      is_of_live_run_ = !first.is_real_job && !first.command.empty();
      return observers_.make(profiles.size(), first.machine.ranks());
    });
  }

  Report forecast(const Words& traces, std::vector<Profile> profiles, const replay::MachineOverrides& changes) {
    if (!observers_.make(profiles.size()).empty()) throw UserError("--target-steps cannot be combined with --steps");
    if (steps_.lengths.empty()) steps_.lengths = forecast::lengths_in_commands(traces);
    steps_.check();
    return forecast::forecast_from_traces(traces, steps_.lengths, {*steps_.target, std::move(profiles), changes});
  }

  Report forecast_ranks(const Words& traces, const Selection& selection) {
    if (!observers_.make(selection.profiles.size()).empty())
      throw UserError("--target-ranks cannot be combined with --steps");
    const NodeShape& node = selection.machine.node;
    return forecast::forecast_ranks_from_traces(
        traces, steps_.lengths,
        {*target_ranks_, node.ranks.value_or(platform::kDefaultRanksPerNode), node, steps_.target}, selection.profiles);
  }

  std::optional<int> target_ranks_;
  Words profiles_;
  platform::MachineSpec machine_;
  ModelOptions models_;
  StepOptions steps_;
  ReportOptions reports_;
  ObserverOptions observers_;
  bool is_of_live_run_ = false;
};

} // namespace

Command& replay_command() {
  static ReplayCommand command;
  return command;
}

} // namespace headroom::cli
