#include "sim/report/explain/explain.hpp"
#include "sim/cli/parsing/command.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"

#include <iostream>

namespace headroom::cli {
namespace {

constexpr std::size_t kLargestLog = std::size_t{64} << 20;

class ExplainCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"explain", "Explain a resource, a finding's code, or (-) a job's log on standard input",
                  "[RESOURCE|CODE|-]"};
    syntax.choices = [](const Words& operands) { return operands.empty() ? explain_topics() : Words{}; };
    return syntax;
  }

  int run(const Words& operands) override {
    if (operands.size() > 1) throw UserError("explain takes one topic; to explain a log, use: headroom explain - <LOG");
    if (operands != Words{"-"}) {
      std::cout << (operands.empty() ? explain_index() : explain_topic(operands.front()));
      return 0;
    }
    const LogExplanation explanation = explain_log(read_log(kStandardInput, "log", kLargestLog));
    std::cout << explanation.text;
    return explanation.recognised ? 0 : 1;
  }
};

} // namespace

Command& explain_command() {
  static ExplainCommand command;
  return command;
}

} // namespace headroom::cli
