#include "sim/replay/replay.hpp"

#include "onlookers.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/replay/files.hpp"
#include "timing.hpp"

namespace headroom::cli {
namespace {

class Replay : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"replay", "Judge a recorded run under every MPI library", "TRACE"};
    syntax.options.push_back(profiles_option(profiles_));
    machine_.add_cluster_to(syntax.options);
    machine_.add_node_to(syntax.options);
    for (Option& option : syntax.options)
      if (const std::size_t start = option.help.find("(default");
          option.names != "--profile" && start != std::string::npos)
        option.help = option.help.substr(0, start) + "(default: as in the trace)";
    models_.add_to(syntax.options);
    reports_.add_to(syntax.options);
    onlookers_.add_steps_to(syntax.options, reports_);
    return syntax;
  }

  int run(const Words& operands) override {
    if (operands.size() != 1) throw UserError("'headroom replay' takes one trace");
    std::vector<Profile> profiles = models_.catalogue().select(profiles_, models_.overrides);
    Paths in_use = files_named(profiles_, models_, machine_);
    in_use.emplace_back(operands.front());
    reports_.check(in_use);
    if (machine_.platform.empty() && !machine_.hostfile.empty()) throw UserError("--hostfile goes with --platform");
    replay::Changes changes{{}, machine_.ranks_per_node, machine_.node_memory, machine_.shm_size};
    PlatformRun timed{};
    if (!machine_.platform.empty()) changes.machine = (timed = time_on_platform(operands.front(), machine_)).machine;
    const auto events = replay::open_trace(operands.front());
    const auto observers = onlookers_.observers(profiles.size(), events->contents().machine.ranks());
    Report report = replay::replay(*events, std::move(profiles), changes, observers);
    report.simulated_seconds = timed.seconds;
    report.notes.insert(report.notes.end(), timed.notes.begin(), timed.notes.end());
    return reports_.deliver(std::move(report));
  }

 private:
  Words profiles_;
  MachineOptions machine_;
  ModelOptions models_;
  ReportOptions reports_;
  Onlookers onlookers_;
};

} // namespace

Command& replay_command() {
  static Replay command;
  return command;
}

} // namespace headroom::cli
