#include "sim/cli/parsing/command.hpp"
#include "sim/core/diagnosis/phrases.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/process/foreground_job.hpp"
#include "sim/replay/files.hpp"
#include "sim/report/common/printable.hpp"

#include <fmt/core.h>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;

class RecordCommand : public Command {
 public:
  Syntax syntax() override {
    return {"record",
            "Record a job on the MPI library that it was built for",
            "-o TRACE -- mpirun -n N PROGRAM [ARGS...] | -o TRACE -- JOB-SCRIPT",
            true,
            {{"-o,--output", "TRACE", "the trace to write", [this](OptionValue text) { trace_ = text; },
              Option::Occurrence::Required},
             {"--overwrite", "", "replace it if it exists", [this](OptionValue) { overwrite_ = true; }}}};
  }

  int run(const Words& operands) override {
    if (operands.empty()) throw UserError("no job to record; give its command after --");
    replay::check_new_trace(trace_, overwrite_);
    const std::string logs = trace_ + ".logs";
    if (fs::exists(logs))
      throw UserError(fmt::format("'{}' holds the logs of another recording; pack them with 'headroom trace pack', or "
                                  "remove them",
                                  logs));
    const Words recorder{fs::read_symlink("/proc/self/exe").replace_filename("headroom-record"), "-o", logs, "--"};
    const int status = process::run_foreground_job(recorder + operands);
    if (!fs::exists(logs) && status == 2) return 2; // The recorder has said why it did not start the job.
    if (std::error_code error; !fs::exists(logs) || fs::remove(logs, error))
      throw UserError(
          fmt::format("nothing was recorded, and the command ended with status {}: no process called MPI in "
                      "a shared library, or the launcher did not pass LD_PRELOAD on",
                      status));
    return pack(logs, status);
  }

 private:
  int pack(const std::string& logs, int status) const try {
    const std::vector<replay::SavedLaunch> launches =
        replay::save_launches(replay::Launches(logs, status), trace_, overwrite_);
    fs::remove_all(logs);
    std::string text = fmt::format("wrote {}: ", trace_);
    std::string endings;
    for (int number = 1; const auto& [ranks, events, end] : launches) {
      const std::string name = launches.size() > 1 ? fmt::format("launch {}: ", number++) : "";
      text += fmt::format("{}{} events of {}, ", name, events, amount(ranks, "ranks"));
      if (end.type != trace::End::kFinished) endings += "; " + name + end.message;
    }
    fmt::print(stderr, "headroom: {}\n",
               report::printable(text + format_size(static_cast<std::int64_t>(fs::file_size(trace_))) + endings));
    return status != 0 ? 1 : endings.empty() ? 0 : 5;
  } catch (const trace::Error& error) {
    throw UserError(
        fmt::format("{}; the job ended with status {}, and its logs stay in '{}'", error.what(), status, logs));
  }

  std::string trace_;
  bool overwrite_ = false;
};

} // namespace

Command& record_command() {
  static RecordCommand command;
  return command;
}

} // namespace headroom::cli
