#include "launcher.hpp"

#include "program.hpp"
#include "progress_line.hpp"
#include "sim/core/support/invariant.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/json/json.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace headroom::launch {
namespace {

constexpr char kUnloadable = '!'; ///< Starts the answer of a run that is no report.
constexpr std::size_t kLargestObserverOutput = std::size_t{1} << 30;

Ending ending_without_report(const process::ChildResult& end) {
  using enum Ending::Type;
  if (end.stopped_by == SIGALRM) return {Cut, "the timeout passed, and the run had to be killed"};
  if (end.stopped_by != 0) return {Cut, "the run was interrupted"};
  if (end.signal == 0)
    return {.type = end.status == 0 ? Cut : ExitStatus,
            .message = fmt::format("the program ended the whole simulation at once, with status {}", end.status),
            .status = end.status};
  const bool fault = end.signal == SIGSEGV || end.signal == SIGBUS || end.signal == SIGABRT || end.signal == SIGFPE ||
                     end.signal == SIGILL;
  return {.type = fault ? Crash : Cut,
          .message = fmt::format("the simulation was ended by signal {} ({}){}", end.signal, strsignal(end.signal),
                                 end.signal == SIGKILL ? "; this machine may have run out of memory" : ""),
          .status = end.signal};
}

/// All that is known of a run that died without a report.
Report report_without_answer(const process::ChildResult& end, const smpi::Job& job, int ranks) {
  Report report{.mode = job.enact ? Report::Mode::Run : Report::Mode::Survey, .ranks = ranks};
  const Ending ending = ending_without_report(end);
  for (const Profile& profile : job.profiles)
    report.verdicts.push_back(
        {.profile = profile.name,
         .title = profile.title,
         .current = profile.current,
         .outcome = ending.type == Ending::Type::Cut ? Outcome::Incomplete : Outcome::ProgramFailed,
         .ending = ending,
         .unjudged = {{"all", "the simulation left no record of what the program used"}}});
  return report;
}

/// As `ulimit -s` says, but no less than MPI calls take here. All stacks together must fit the address space.
std::int64_t usual_stack(int ranks) {
  constexpr std::int64_t kForUnlimited = 1 << 30;
  constexpr std::int64_t kForAllRanks = std::int64_t{1} << 44;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const auto wanted = limit.rlim_cur == RLIM_INFINITY ? kForUnlimited : static_cast<std::int64_t>(limit.rlim_cur);
  return std::clamp(wanted, kSmallestStack, std::min(kLargestStack, kForAllRanks / ranks));
}

} // namespace

Launcher::Launcher(Words command, LaunchSettings settings)
    : command_(std::move(command)), settings_(std::move(settings)), supervisor_(settings_.timeout) {
  // spdlog's own default is standard output, which is the program's.
  spdlog::set_default_logger(spdlog::stderr_logger_mt("headroom"));
  spdlog::set_level(settings_.verbose ? spdlog::level::debug : spdlog::level::warn);

  if (command_.empty() || command_.front().empty()) throw UserError("no program to run; give it after --");
  try {
    prepare_program(command_.front(), supervisor_, job_);
  } catch (const NotLoadable& why) {
    record_instead(why.what());
  }
  job_.late = settings_.late;
  job_.scratch = supervisor_.scratch();
  if (settings_.repeats || job_.interface >= smpi::Interface::Mpich) input_.emplace(supervisor_.scratch() / "input");
}

void Launcher::record_instead(const std::string& why) {
  if (!settings_.may_record || settings_.late)
    throw UserError(fmt::format("cannot run '{}': {}. It can only be recorded, which does not go with {}",
                                command_.front(), why, settings_.late ? "--late" : "smpirun"));
  real_runs_.emplace(command_, settings_.launcher, why, supervisor_);
}

Report Launcher::launch(const platform::JobLayout& layout, const std::vector<Profile>& profiles, LaunchMode mode,
                        const std::optional<ShortRun>& short_run) {
  HEADROOM_INVARIANT(mode == LaunchMode::Observe || profiles.size() == 1, "an enacted run has one profile");
  const platform::Cluster cluster = platform::prepare_cluster(layout, supervisor_);
  const bool first = runs_++ == 0;
  const auto output = first || settings_.verbose ? process::OutputMode::Inherited : process::OutputMode::Discarded;
  smpi::Job job = job_;
  job.node = layout.machine.node;
  job.profiles = profiles;
  job.enact = mode == LaunchMode::Enact;
  job.trace = short_run ? short_run->trace : first ? settings_.trace : "";
  if (first) job.observers = settings_.observers;
  job.arguments.assign(command_.begin() + 1, command_.end());
  for (std::string& argument : job.arguments) {
    boost::replace_all(argument, kRanksPlaceholder, std::to_string(cluster.ranks));
    if (short_run) boost::replace_all(argument, kStepsPlaceholder, std::to_string(short_run->steps));
  }
  const Words command = Words{command_.front()} + job.arguments;

  if (!first && input_) input_->rewind();
  std::optional<Report> report = real_runs_ ? std::nullopt : simulate(job, cluster, output);
  if (!report) report = real_runs_->run({command, layout, profiles, job.trace, job.observers, output});
  if (report->unwritten_trace && short_run) throw UserError(*report->unwritten_trace);
  report->command = command;
  return *report;
}

std::optional<Report> Launcher::simulate(smpi::Job job, const platform::Cluster& cluster,
                                         process::OutputMode output_mode) {
  job.ranks = cluster.ranks;
  job.platform = cluster.platform;
  job.generated_platform = cluster.generated;
  job.smpi_options = cluster.smpi_options;
  job.stack_bytes = settings_.stack_bytes.value_or(usual_stack(cluster.ranks));
  spdlog::debug("run {}: {} {} profile(s) on {} with {}", runs_, job.enact ? "enacting" : "observing",
                job.profiles.size(), job.program.string(), fmt::format("{}", fmt::join(job.smpi_options, " ")));
  const process::ChildResult end = run_child(job, output_mode);
  spdlog::debug("run {} ended with status {}, signal {}", runs_, end.status, end.signal);
  if (!end.answer) return report_without_answer(end, job, cluster.ranks);

  std::optional<Report> report;
  std::string why = end.answer->substr(1);
  if (!end.answer->starts_with(kUnloadable)) {
    report = report_from_json(*end.answer);
    const auto unsupported = std::ranges::find(report->verdicts, Ending::Type::Unsupported,
                                               [](const Verdict& verdict) { return verdict.ending.type; });
    if (unsupported == report->verdicts.end()) return report;
    why = unsupported->ending.message.substr(0, unsupported->ending.message.find(", which cannot be simulated"));
  }
  const bool has_real_library = runs_ == 1 && job.interface >= smpi::Interface::Mpich &&
                                !find_real_mpi({job.program}, supervisor_).library.empty();
  if (!has_real_library && !report) throw UserError(fmt::format("cannot run '{}': {}", command_.front(), why));
  if (report && (!has_real_library || !settings_.may_record || settings_.late)) return report;
  record_instead(why);
  fmt::print(stderr,
             "headroom: the simulation stopped, since {}; starting the program a second time, on its own MPI library\n",
             report::printable(why));
  input_->rewind();
  return std::nullopt;
}

process::ChildResult Launcher::run_child(smpi::Job job, process::OutputMode output_mode) {
  const ProgressLine line;
  if (settings_.progress && line.wanted()) job.on_progress = [&](const Progress& progress) { line.draw(progress); };
  const auto output = [&](std::size_t i) { return job.scratch / fmt::format("output-{}", i); };
  process::ChildResult end = supervisor_.run(
      [&](const process::Reply& reply) {
        job.on_report = [&](const Report& report) {
          for (std::size_t i = 0; i < job.observers.size(); ++i)
            if (!(std::ofstream(output(i)) << job.observers[i]->conclude(report) << std::flush))
              return reply.refuse("cannot write to the temporary folder; set TMPDIR to another");
          reply.answer(render_json(report));
        };
        job.on_refusal = [&](const std::string& cause) { reply.refuse(cause); };
        job.on_unloadable = [&](const std::string& cause) { reply.answer(kUnloadable + cause); };
        smpi::simulate(job);
      },
      {.output = output_mode});
  for (std::size_t i = 0; end.answer && !end.answer->starts_with(kUnloadable) && i < job.observers.size(); ++i)
    job.observers[i]->output = read_bytes(output(i), "temporary file", kLargestObserverOutput);
  return end;
}

} // namespace headroom::launch
