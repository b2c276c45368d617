#include "launcher.hpp"

#include "program.hpp"
#include "progress_line.hpp"
#include "sim/core/support/available_memory.hpp"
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
#include <thread>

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
Report report_without_answer(const process::ChildResult& end, const smpi::Job& job) {
  Report report{.mode = job.enact ? Report::Mode::Run : Report::Mode::Survey, .ranks = job.ranks};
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

std::filesystem::path output_of_observer(const smpi::Job& job, std::size_t observer) {
  return job.scratch / fmt::format("output-{}", observer);
}

void simulate_and_reply(smpi::Job job, const process::Reply& reply) {
  job.on_report = [&](const Report& report) {
    for (std::size_t i = 0; i < job.observers.size(); ++i)
      if (!(std::ofstream(output_of_observer(job, i)) << job.observers[i]->conclude(report) << std::flush))
        return reply.refuse("cannot write to the temporary folder; set TMPDIR to another");
    reply.answer(render_json(report));
  };
  job.on_refusal = [&](const std::string& cause) { reply.refuse(cause); };
  job.on_unloadable = [&](const std::string& cause) { reply.answer(kUnloadable + cause); };
  smpi::simulate(job);
}

/// All that differs between the runs of one command.
std::string name_of(const RunOrder& order) {
  const ShortRun short_run = order.short_run.value_or(ShortRun{});
  std::string name = fmt::format("{} {} {} {} {}", order.layout.ranks, order.layout.machine.node.ranks.value_or(0),
                                 order.mode == LaunchMode::Enact, short_run.steps, short_run.trace.string());
  for (const Profile& profile : order.profiles) name += ' ' + profile.name;
  return name;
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
  if (settings_.repeats) job_.file_lock = supervisor_.scratch() / "changes-files";
  if (settings_.repeats || job_.interface >= smpi::Interface::Mpich) input_.emplace(supervisor_.scratch() / "input");
}

void Launcher::record_instead(const std::string& why) {
  if (!settings_.may_record || settings_.late)
    throw UserError(fmt::format("cannot run '{}': {}. It can only be recorded, which does not go with {}",
                                command_.front(), why, settings_.late ? "--late" : "smpirun"));
  real_runs_.emplace(command_, settings_.launcher, why, supervisor_);
}

smpi::Job Launcher::job_for(const RunOrder& order) {
  HEADROOM_INVARIANT(order.mode == LaunchMode::Observe || order.profiles.size() == 1, "an enacted run has one profile");
  const platform::Cluster cluster = platform::prepare_cluster(order.layout, supervisor_);
  smpi::Job job = job_;
  job.node = order.layout.machine.node;
  job.profiles = order.profiles;
  job.enact = order.mode == LaunchMode::Enact;
  job.trace = order.short_run ? order.short_run->trace : runs_ == 0 ? settings_.trace : "";
  if (runs_ == 0) job.observers = settings_.observers;
  job.arguments.assign(command_.begin() + 1, command_.end());
  for (std::string& argument : job.arguments) {
    boost::replace_all(argument, kRanksPlaceholder, std::to_string(cluster.ranks));
    if (order.short_run) boost::replace_all(argument, kStepsPlaceholder, std::to_string(order.short_run->steps));
  }
  job.ranks = cluster.ranks;
  job.platform = cluster.platform;
  job.node_of = cluster.node_of;
  job.smpi_options = cluster.smpi_options;
  job.stack_bytes = settings_.stack_bytes.value_or(usual_stack(cluster.ranks));
  return job;
}

Report Launcher::launch(const RunOrder& order) {
  const smpi::Job job = job_for(order);
  const bool first = runs_++ == 0;
  if (first) first_ranks_ = job.ranks;
  const auto output = first || settings_.verbose ? process::OutputMode::Inherited : process::OutputMode::Discarded;
  const Words command = Words{command_.front()} + job.arguments;
  const auto start = process::Clock::now();
  const auto made = made_ahead_.extract(name_of(order));

  if (!first && input_) input_->rewind();
  std::optional<Report> report =
      real_runs_ ? std::nullopt : report_of(made ? made.mapped() : run_child(job, output), job);
  if (!report) report = real_runs_->run({command, order.layout, order.profiles, job.trace, job.observers, output});
  last_duration_ = made ? made.mapped().took : process::Clock::now() - start;
  if (report->unwritten_trace && order.short_run) throw UserError(*report->unwritten_trace);
  report->command = command;
  return *report;
}

/// Any other run may have suffered from its neighbours, and is repeated alone.
static bool has_ended_well(const process::ChildResult& end) {
  if (!end.answer || end.answer->starts_with(kUnloadable)) return false;
  return std::ranges::all_of(report_from_json(*end.answer).verdicts, [](const Verdict& verdict) {
    return verdict.outcome == Outcome::Ok || verdict.outcome == Outcome::Limit;
  });
}

void Launcher::launch_ahead(const std::vector<RunOrder>& orders) {
  if (runs_ == 0 || orders.size() < 2 || real_runs_ || settings_.verbose || exists(job_.file_lock)) return;
  const std::size_t width = runs_that_fit(
      std::ranges::max(orders, {}, [](const RunOrder& order) { return order.layout.ranks; }).layout.ranks);
  if (width < 2) return;
  input_->rewind();
  std::vector<process::ChildFunction> runs;
  runs.reserve(orders.size());
  for (const RunOrder& order : orders)
    runs.emplace_back([this, job = job_for(order)](const process::Reply& reply) {
      input_->reopen();
      simulate_and_reply(job, reply);
    });
  auto ends = supervisor_.run_side_by_side(runs, width);
  for (std::size_t i = 0; i < orders.size(); ++i)
    if (ends[i] && has_ended_well(*ends[i])) made_ahead_.insert_or_assign(name_of(orders[i]), std::move(*ends[i]));
}

/// By the cores, and by a third of the available memory if each rank takes as much as in the runs so far.
std::size_t Launcher::runs_that_fit(int ranks) const {
  rusage so_far{};
  getrusage(RUSAGE_CHILDREN, &so_far);
  const double each = 1024.0 * static_cast<double>(so_far.ru_maxrss) * std::max(1.0 * ranks / first_ranks_, 1.0);
  const auto room = static_cast<double>(available_memory()) / 3;
  return std::min<std::size_t>(std::thread::hardware_concurrency(), static_cast<std::size_t>(room / each));
}

std::optional<Report> Launcher::report_of(const process::ChildResult& end, const smpi::Job& job) {
  spdlog::debug("run {} ended with status {}, signal {}", runs_, end.status, end.signal);
  if (!end.answer) return report_without_answer(end, job);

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
  spdlog::debug("run {}: {} {} profile(s) on {} with {}", runs_, job.enact ? "enacting" : "observing",
                job.profiles.size(), job.program.string(), fmt::format("{}", fmt::join(job.smpi_options, " ")));
  process::ChildResult end =
      supervisor_.run([&](const process::Reply& reply) { simulate_and_reply(job, reply); }, {.output = output_mode});
  for (std::size_t i = 0; end.answer && !end.answer->starts_with(kUnloadable) && i < job.observers.size(); ++i)
    job.observers[i]->output = read_bytes(output_of_observer(job, i), "temporary file", kLargestObserverOutput);
  return end;
}

} // namespace headroom::launch
