// smpirun starts its wrapper with: smpimain PROGRAM --cfg=... --log=... PLATFORM ARGS...
#include "sim/cli/options/live_run.hpp"
#include "sim/core/support/counts.hpp"
#include "sim/core/support/user_error.hpp"

#include <algorithm>

namespace headroom::cli {
namespace {

constexpr const char* kUsage = R"(smpirun -wrapper "headroom wrap --profile NAME --" -np N -platform FILE PROGRAM)";

bool is_simgrid_option(const std::string& word) { return word.starts_with("--cfg=") || word.starts_with("--log="); }

void take_smpirun_option(const std::string& option, platform::JobLayout& layout) {
  const std::string value = option.substr(option.find(':') + 1);
  if (option.starts_with("--cfg=smpi/replay:")) throw UserError("wrap runs programs, and cannot serve smpirun -replay");
  if (option.starts_with("--cfg=smpi/np:"))
    layout.ranks = value == "0" ? 0 : parse_count(value, platform::kMostRanks);
  else if (option.starts_with("--cfg=smpi/hostfile:"))
    layout.machine.hostfile = value;
  else if (!option.starts_with("--cfg=smpi/tmpdir:")) // SMPI's copies go into the scratch folder.
    layout.smpirun_options->push_back(option);
}

class WrapCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{"wrap", "Serve as smpirun's -wrapper, for programs built with plain smpicc",
                  std::string("--\n  as in: ") + kUsage, true};
    live_.add_to(syntax.options);
    return syntax;
  }

  int run(const Words& operands) override {
    const bool from_smpirun = operands.size() > 2 && std::filesystem::path(operands[0]).filename() == "smpimain";
    const auto platform =
        from_smpirun ? std::find_if_not(operands.begin() + 2, operands.end(), is_simgrid_option) : operands.end();
    if (platform == operands.end())
      throw UserError(std::string("wrap is started by smpirun; use 'headroom run', or:\n  ") + kUsage);

    platform::JobLayout& layout = live_.layout;
    layout.machine.platform = *platform;
    layout.smpirun_options.emplace();
    std::for_each(operands.begin() + 2, platform, [&](const std::string& word) { take_smpirun_option(word, layout); });
    Words command(platform, operands.end());
    command.front() = operands[1];
    return live_.execute(command);
  }

 private:
  LiveRun live_;
};

} // namespace

Command& wrap_command() {
  static WrapCommand command;
  return command;
}

} // namespace headroom::cli
