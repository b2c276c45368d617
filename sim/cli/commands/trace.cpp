#include "sim/cli/options/shared_options.hpp"
#include "sim/core/support/counts.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/replay/files.hpp"
#include "sim/replay/listing.hpp"
#include "sim/report/common/printable.hpp"

#include <iostream>

namespace headroom::cli {
namespace {

const Words kTraceVerbs{"info", "dump", "pack"};

void print(const std::string& line) {
  if (!(std::cout << report::printable(line) << '\n')) throw UserError("cannot write to standard output");
}

class TraceCommand : public Command {
 public:
  Syntax syntax() override {
    return {"trace",
            "Summarise a trace, list its events, or pack logs or another format into a trace",
            "info TRACE | dump TRACE | pack FOLDER|TRACE -o TRACE",
            false,
            {{"-o,--output", "TRACE", "pack: the trace to write", [this](OptionValue text) { output_ = text; }},
             {"--overwrite", "", "pack: replace it if it exists", [this](OptionValue) { overwrite_ = true; }},
             {"--launch", "N", "only this launch of a recorded script, from 1",
              [this](OptionValue text) { launch_ = parse_count(text, trace::kMostLaunches); }},
             {"--rank", "R", "dump: only this rank's events",
              [this](OptionValue text) { rank_ = text == "0" ? 0 : parse_count(text, trace::kMostRanks); }}},
            [](const Words& operands) { return operands.empty() ? kTraceVerbs : Words{}; }};
  }

  int run(const Words& operands) override {

    if (operands.size() != 2) throw UserError("'headroom trace' takes info, dump or pack, and one trace");
    const std::string& verb = operands[0];
    if (std::ranges::count(kTraceVerbs, verb) == 0)
      throw UserError("'headroom trace' has no command '" + verb + "'" + did_you_mean(verb, kTraceVerbs));
    if ((verb == "pack") == output_.empty())
      throw UserError("-o TRACE goes with 'headroom trace pack', which needs it");
    if (rank_ && verb != "dump") throw UserError("--rank goes with 'headroom trace dump'");
    if (verb == "pack") replay::check_new_trace(output_, overwrite_);

    const replay::Launches launches(operands[1]);
    if (verb == "pack" && !launch_) {
      replay::save_launches(launches, output_, overwrite_);
      return 0;
    }
    auto events = launches.open(1);
    const int all = events->contents().launches;
    if (launch_ > all) throw UserError("--launch: the trace has launches 1 to " + std::to_string(all));
    for (int launch = launch_.value_or(1); launch <= launch_.value_or(all); ++launch) {
      if (launch > 1) events = launches.open(launch);
      if (!events) throw UserError("the trace is cut short before launch " + std::to_string(launch));
      if (all > 1 && verb != "pack") print("launch " + std::to_string(launch) + " of " + std::to_string(all));
      apply(verb, *events);
    }
    return 0;
  }

 private:
  void apply(const std::string& verb, trace::Sequence& events) const {
    if (const int ranks = events.contents().machine.ranks(); rank_ >= ranks)
      throw UserError("--rank: the trace has ranks 0 to " + std::to_string(ranks - 1));
    if (verb == "info") replay::summarise(events, print);
    if (verb == "dump") replay::dump(events, rank_, print);
    if (verb == "pack") replay::save_trace(events, output_, overwrite_);
  }

  std::optional<int> launch_;
  std::string output_;
  bool overwrite_ = false;
  std::optional<Rank> rank_;
};

} // namespace

Command& trace_command() {
  static TraceCommand command;
  return command;
}

} // namespace headroom::cli
