#include "sim/cli/options/live_run.hpp"

namespace headroom::cli {
namespace {

class RunCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"run", "Run a program under one MPI library's limits, so that it fails as it would there",
                  "-n N --profile NAME -- PROGRAM [ARGS...]", true};
    live_.add_layout_to(syntax.options);
    live_.add_to(syntax.options);
    return syntax;
  }

  int run(const Words& operands) override { return live_.execute(operands); }

 private:
  LiveRun live_;
};

} // namespace

Command& run_command() {
  static RunCommand command;
  return command;
}

} // namespace headroom::cli
