#include "sim/replay/replay.hpp"

#include "options.hpp"
#include "sim/core/user_error.hpp"
#include "sim/replay/files.hpp"

namespace headroom::cli {
namespace {

class Replay : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"replay", "Judge a recorded run under every MPI library", "TRACE"};
    syntax.options.push_back({"--profile", "NAME|FILE",
                              "an MPI library, a family or 'current'; may be repeated (default: all)",
                              [this](const std::string& text) { profiles_.push_back(text); }, Option::Use::Repeatable});
    machine_.add_node_to(syntax.options);
    for (Option& option : syntax.options)
      if (const std::size_t start = option.help.find("(default"); option.names != "--profile")
        option.help = option.help.substr(0, start) + "(default: as in the trace)";
    models_.add_to(syntax.options);
    reports_.add_to(syntax.options);
    return syntax;
  }

  int run(const Words& operands) override {
    if (operands.size() != 1) throw UserError("'headroom replay' takes one trace");
    std::vector<Profile> profiles = models_.catalogue().select(profiles_, models_.overrides);
    reports_.check();
    const auto events = replay::open_trace(operands.front());
    return reports_.deliver(replay::replay(*events, std::move(profiles),
                                           {machine_.ranks_per_node, machine_.node_memory, machine_.shm_size}));
  }

 private:
  Words profiles_;
  MachineOptions machine_;
  ModelOptions models_;
  ReportOptions reports_;
};

} // namespace

Command& replay_command() {
  static Replay command;
  return command;
}

} // namespace headroom::cli
