#include "sim/replay/replay.hpp"

#include "sim/cli/options/observer_options.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/platform/timed_replay.hpp"
#include "sim/replay/files.hpp"

namespace headroom::cli {
namespace {

class ReplayCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"replay", "Judge a recorded run under every MPI library", "TRACE"};
    syntax.options.push_back(profiles_option(profiles_));
    add_cluster_options(syntax.options, machine_);
    add_node_options(syntax.options, machine_);
    for (Option& option : syntax.options)
      if (const std::size_t start = option.help.find("(default");
          option.names != "--profile" && start != std::string::npos)
        option.help = option.help.substr(0, start) + "(default: as in the trace)";
    models_.add_to(syntax.options);
    reports_.add_to(syntax.options);
    observers_.add_steps_to(syntax.options, reports_);
    return syntax;
  }

  int run(const Words& operands) override {
    if (operands.size() != 1) throw UserError("'headroom replay' takes one trace");
    std::vector<Profile> profiles = models_.catalogue().select(profiles_, models_.overrides);
    Paths in_use = files_named(profiles_, models_, machine_);
    in_use.emplace_back(operands.front());
    reports_.check(in_use);
    if (machine_.platform.empty() && !machine_.hostfile.empty()) throw UserError("--hostfile goes with --platform");
    replay::MachineOverrides changes{{}, machine_.ranks_per_node, machine_.node_memory, machine_.shm_size};
    platform::TimedReplay timed{};
    if (!machine_.platform.empty())
      changes.machine = (timed = platform::time_on_platform(operands.front(), machine_)).machine;
    const auto events = replay::open_trace(operands.front());
    const auto observers = observers_.make(profiles.size(), events->contents().machine.ranks());
    Report report = replay::replay(*events, std::move(profiles), changes, observers);
    report.simulated_seconds = timed.seconds;
    report.notes.insert(report.notes.end(), timed.notes.begin(), timed.notes.end());
    return reports_.deliver(std::move(report));
  }

 private:
  Words profiles_;
  platform::MachineSpec machine_;
  ModelOptions models_;
  ReportOptions reports_;
  ObserverOptions observers_;
};

} // namespace

Command& replay_command() {
  static ReplayCommand command;
  return command;
}

} // namespace headroom::cli
