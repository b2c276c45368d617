#include "sim/cli/options/live_run.hpp"

namespace headroom::cli {
namespace {

class SurveyCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"survey", "Run a program once, and judge it under every MPI library", "-n N -- PROGRAM [ARGS...]",
                  true};
    live_.add_layout_to(syntax.options);
    syntax.options.push_back({"--confirm", "", "repeat as enacted runs the profiles whose verdict could differ",
                              [this](OptionValue /*flag*/) { live_.confirm = true; }});
    live_.add_to(syntax.options);
    return syntax;
  }

  int run(const Words& operands) override { return live_.execute(operands); }

 private:
  LiveRun live_{.mode = launch::LaunchMode::Observe};
};

} // namespace

Command& survey_command() {
  static SurveyCommand command;
  return command;
}

} // namespace headroom::cli
