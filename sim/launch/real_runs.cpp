#include "real_runs.hpp"

#include "launcher.hpp"
#include "real_death.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/platform/timed_replay.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

namespace headroom::launch {
namespace {

namespace fs = std::filesystem;

constexpr int kMostRealRanks = 256;

/// The ranks that were asked for are started on this machine, whatever its cores and its user.
void let_open_mpi_start() {
  for (const char* name :
       {"OMPI_MCA_rmaps_base_oversubscribe", "OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"})
    setenv(name, "1", 0);
  setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
}

} // namespace

RealRuns::RealRuns(const Words& command, Words launcher, std::string why, process::Supervisor& supervisor)
    : supervisor_(supervisor), mpi_(launcher.empty() ? find_real_mpi(command, supervisor) : RealMpi{}),
      launcher_(std::move(launcher)), why_(fmt::format("'{}' cannot be simulated, since {}", command.front(), why)) {
  if (!launcher_.empty() || mpi_.has_own_launcher) return;
  const std::optional<fs::path> found = launcher_of(mpi_.library);
  if (!found)
    throw UserError(why_ + ". To record it takes the launcher of its MPI library, and none was found: give --launcher");
  launcher_ = {*found};
  is_launcher_found_ = true;
}

Words RealRuns::launch_words(int ranks) const {
  Words words = launcher_;
  for (std::string& word : words) boost::replace_all(word, kRanksPlaceholder, std::to_string(ranks));
  return words.empty() || words != launcher_ ? words : words + Words{"-n", std::to_string(ranks)};
}

int RealRuns::record(const Order& order, const fs::path& logs) {
  if (is_launcher_found_ && order.layout.ranks > kMostRealRanks)
    throw UserError(fmt::format("{}. It can be recorded instead, but more than {} real processes are started only with "
                                "--launcher; --target-ranks forecasts a wide job from small ones",
                                why_, kMostRealRanks));
  const Words job = launch_words(order.layout.ranks) + order.command;
  if (runs_ == 1)
    fmt::print(stderr, "headroom: recording a real job; if it hangs, Ctrl-C or --timeout ends it and says why\n");
  else
    fmt::print(stderr, "headroom: for the forecast, running {}\n", report::printable(report::command_line(job)));
  const process::ChildResult end = supervisor_.run(
      [&](const process::Reply& /*reply*/) {
        let_open_mpi_start();
        process::exec_command(
            Words{fs::read_symlink("/proc/self/exe").replace_filename("headroom-record"), "-o", logs, "--"} + job);
      },
      {.output = order.output, .own_session = true});
  const int status = end.signal != 0 ? 128 + end.signal : end.status;
  if (std::error_code error; !fs::exists(logs) || fs::is_empty(logs, error))
    throw UserError(fmt::format("{}. It was to be recorded instead, but '{}' ended with status {} and no process "
                                "called MPI_Init in a shared library",
                                why_, report::command_line(job), status));
  return status;
}

void RealRuns::check_ranks(const trace::Contents& first, int ranks) const {
  if (launcher_.empty() || first.machine.ranks() > 1 || ranks == 1) return;
  throw UserError(fmt::format("'{}' started {} jobs of one rank each, so it does not belong to the program's MPI "
                              "library; give that library's with --launcher (they were {})",
                              launcher_.front(), first.launches, first.origin));
}

Report RealRuns::run(const Order& order) {
  const fs::path logs = supervisor_.scratch() / fmt::format("logs-{}", ++runs_);
  const fs::path trace = order.trace.empty() ? supervisor_.scratch() / "recorded.hrt" : order.trace;
  const int status = record(order, logs);
  const std::vector<replay::SavedLaunch> saved = replay::save_launches(replay::Launches(logs, status), trace, true);
  fs::remove_all(logs);

  const platform::MachineSpec& machine = order.layout.machine;
  nodes_ = {{}, machine.node};
  if (!machine.platform.empty())
    nodes_.machine = platform::time_on_platform(trace, machine).machine;
  else if (!nodes_.node.ranks)
    nodes_.node.ranks = platform::kDefaultRanksPerNode;
  const replay::Launches launches(trace);
  Report report = replay::replay_launches(launches, order.profiles, nodes_, [&](const trace::Contents& first) {
    check_ranks(first, order.layout.ranks);
    return order.observers;
  });
  report.notes.insert(
      report.notes.begin(),
      fmt::format("{}, so it was recorded {}; every library is judged by the calls that it made there", why_,
                  launcher_.empty() ? "with its own launches and rank counts"
                                    : "under " + report::command_line(launch_words(order.layout.ranks))));
  for (std::string& note : explain_real_deaths(launches, saved, report)) report.notes.push_back(std::move(note));
  return report;
}

} // namespace headroom::launch
