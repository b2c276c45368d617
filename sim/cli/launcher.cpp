#include "launcher.hpp"

#include "program.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/json.hpp"
#include "sim/report/terminal.hpp"

#include <fmt/format.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <unistd.h>

namespace headroom::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Shorter runs show no progress.
constexpr std::chrono::seconds kQuietStart{1};
constexpr std::size_t kLongestTestimony = std::size_t{1} << 30;

/// The child draws on the parent's terminal, also where its own output is discarded.
class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine() {
    if (wanted() && Clock::now() >= first_) dprintf(descriptor_, "%s", kEraseLine);
    close(descriptor_);
  }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  [[nodiscard]] bool wanted() const { return terminal_.interactive; }

  void draw(const Progress& progress) const {
    if (Clock::now() < first_) return;
    // The cursor is left past the last column, so that the program's next output starts on a line of its own.
    dprintf(descriptor_, "%s%s\x1b[999C ", kEraseLine, render_progress(progress, terminal_).c_str());
  }

 private:
  int descriptor_ = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  Terminal terminal_ = Terminal::of(STDERR_FILENO);
  Clock::time_point first_ = Clock::now() + kQuietStart;
};

Ending ending_without_report(const ChildEnd& end) {
  using Type = Ending::Type;
  if (end.stopped_by == SIGALRM) return {Type::Cut, "the timeout passed, and the run had to be killed"};
  if (end.stopped_by != 0) return {Type::Cut, "the run was interrupted"};
  if (end.signal == 0)
    return {.type = end.status == 0 ? Type::Cut : Type::ExitStatus,
            .message = fmt::format("the program ended the whole simulation at once, with status {}", end.status),
            .status = end.status};
  const bool fault = end.signal == SIGSEGV || end.signal == SIGBUS || end.signal == SIGABRT || end.signal == SIGFPE ||
                     end.signal == SIGILL;
  return {.type = fault ? Type::Crash : Type::Cut,
          .message = fmt::format("the simulation was ended by signal {} ({}){}", end.signal, strsignal(end.signal),
                                 end.signal == SIGKILL ? "; this machine may have run out of memory" : ""),
          .status = end.signal};
}

/// All that is known of a run that died without a report.
Report report_of_death(const ChildEnd& end, const smpi::Job& job, int ranks) {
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

} // namespace

Launcher::Launcher(Words command, const Settings& settings)
    : command_(std::move(command)), verbose_(settings.verbose), progress_(settings.progress),
      supervisor_(settings.timeout) {
  // spdlog's own default is standard output, which is the program's.
  spdlog::set_default_logger(spdlog::stderr_logger_mt("headroom"));
  spdlog::set_level(verbose_ ? spdlog::level::debug : spdlog::level::warn);

  if (command_.empty() || command_.front().empty()) throw UserError("no program to run; give it after --");
  prepare_program(command_.front(), supervisor_, job_);
  job_.arguments.assign(command_.begin() + 1, command_.end());
  job_.trace = settings.trace;
  job_.scratch = supervisor_.scratch();
  job_.observers = settings.observers;
  if (settings.repeats) input_.emplace(supervisor_.scratch() / "input");
}

Report Launcher::launch(const Layout& layout, const std::vector<Profile>& profiles, Mode mode) {
  const Cluster cluster = prepare_cluster(layout, supervisor_);
  smpi::Job job = job_;
  job.ranks = cluster.ranks;
  job.platform = cluster.platform;
  job.generated_platform = cluster.generated;
  job.smpi_options = cluster.smpi_options;
  job.node_memory = layout.machine.node_memory;
  job.shm_size = layout.machine.shm_size;
  job.profiles = profiles;
  job.enact = mode == Mode::Enact;

  const bool first = runs_++ == 0;
  job_.trace.clear();
  if (!first && input_) input_->rewind();
  if (!first) job.observers.clear();
  spdlog::debug("run {}: {} {} profile(s) on {} with {}", runs_, job.enact ? "enacting" : "observing", profiles.size(),
                job.program.string(), fmt::format("{}", fmt::join(job.smpi_options, " ")));
  const ChildEnd end = simulate(job, first || verbose_ ? Streams::Inherited : Streams::Discarded);
  spdlog::debug("run {} ended with status {}, signal {}", runs_, end.status, end.signal);

  Report report = end.answer ? report_from_json(*end.answer) : report_of_death(end, job, cluster.ranks);
  report.command = command_;
  return report;
}

ChildEnd Launcher::simulate(smpi::Job job, Streams streams) {
  const ProgressLine line;
  if (progress_ && line.wanted()) job.on_progress = [&](const Progress& progress) { line.draw(progress); };
  const auto output = [&](std::size_t i) { return job.scratch / fmt::format("output-{}", i); };
  ChildEnd end = supervisor_.run(
      [&](const Reply& reply) {
        job.on_report = [&](const Report& report) {
          for (std::size_t i = 0; i < job.observers.size(); ++i)
            if (!(std::ofstream(output(i)) << job.observers[i]->conclude(report) << std::flush))
              return reply.refuse("cannot write to the temporary folder; set TMPDIR to another");
          reply.answer(render_json(report));
        };
        job.on_refusal = [&](const std::string& cause) { reply.refuse(cause); };
        smpi::simulate(job);
      },
      streams);
  for (std::size_t i = 0; end.answer && i < job.observers.size(); ++i)
    job.observers[i]->output = read_bytes(output(i), "temporary file", kLongestTestimony);
  return end;
}

} // namespace headroom::cli
