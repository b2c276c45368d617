#include "run.hpp"

#include "batched_survey.hpp"
#include "process.hpp"
#include "recording.hpp"
#include "sim/core/judging/without_limits.hpp"
#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/abi/fortran/runtime.hpp"
#include "sim/smpi/libc/threads.hpp"
#include "sim/smpi/loader/loader.hpp"
#include "traces/gpu_runtimes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>
#include <iostream>

namespace headroom::smpi {
namespace {

constexpr std::int64_t kEventsAfterFailure = 512; // For each rank.
constexpr std::int64_t kPollsBeforeRelease = 1000;
constexpr std::int64_t kPollsBeforeDeadlock = 1'000'000;
constexpr std::int64_t kPollsOfEachBeforeDeadlock = 100'000;

/// The file that stands for a loaded object in call stacks.
std::string module_name(const Job& job, const std::string& loaded) {
  if (loaded.starts_with((job.scratch / "libgfortran").string())) return "";
  if (const LoadedFile* part = loader::file_named(loaded)) return part->is_mpi ? "" : part->original;
  const std::string name = std::filesystem::path(loaded).filename();
  return name.starts_with("libsimgrid") || name.starts_with("libheadroom") || name.starts_with("libboost_context")
             ? ""
             : loaded;
}

void flush_output() {
  RuntimeState::reset();
  std::cout.flush();
  std::fflush(nullptr);
}

double fullness(const Gauge& gauge) {
  return gauge.limit ? static_cast<double>(gauge.in_use) / static_cast<double>(std::max<std::int64_t>(*gauge.limit, 1))
                     : 0;
}

} // namespace

Run* Run::started = nullptr;

Run::Run(const Job& the_job, Machine the_machine, std::unique_ptr<Scheduler> the_scheduler,
         std::unique_ptr<Network> the_network)
    : job(the_job), machine(std::move(the_machine)), interface(binary_interface(job.interface)),
      scheduler(std::move(the_scheduler)), network(std::move(the_network)),
      stacks([this](const std::string& loaded) { return module_name(job, loaded); }), segments(machine.nodes.size()),
      no_limits_(without_limits(job.profiles.front())), no_caps_(without_caps(machine)), symbols_(job.program),
      judge(
          job.enact ? job.profiles.front() : no_limits_, job.enact ? machine : no_caps_,
          [this](SiteId site) { return resolve(site); }, job.enact),
      running_(machine.ranks()) {
  for (Rank rank = 0; rank < machine.ranks(); ++rank) processes.push_back(std::make_unique<Process>(rank));
  if (job.uses_cxx) RuntimeState::start();
  if (!job.enact)
    survey_ = std::make_unique<BatchedSurvey>(job, machine, [this](SiteId site) { return resolve(site); });
  if (!job.trace.empty())
    recording_ = std::make_unique<Recording>(job, machine, [this](SiteId site) { return resolve(site); });
  for (RunObserver* observer : job.observers)
    if (job.enact) observer->follow(judge);
  spdlog::debug("{} ranks on {} nodes, {} profiles", machine.ranks(), machine.nodes.size(), job.profiles.size());
}

Run::~Run() = default;

template <class Work> auto Run::guarded(Work work) const {
  try {
    return work();
  } catch (const BrokenInvariant& error) {
    refuse(error.what());
  } catch (const std::exception& error) {
    refuse(fmt::format("a model failed: {}", error.what()));
  }
}

void Run::raise(const Event& event) {
  if (recording_) recording_->write(event);
  const std::size_t earlier = judge.state().notifications.wildcard_matches.size();
  guarded([&] {
    HEADROOM_INVARIANT(event.phase == Phase::Enter || judge.admits(event) || judge.is_dying(),
                       "a live call returns only when the core lets it");
    judge.process(event);
    if (survey_) survey_->note(event, std::span(judge.state().notifications.wildcard_matches).subspan(earlier));
  });
  if (event.call->timing != Timing::Polling || (event.phase == Phase::Complete && !event.failed)) fruitless_polls_ = 0;
  if (judge.is_over() && event.call->action != Action::Touch) end({});
  if (failure_ && ++events_after_failure_ > kEventsAfterFailure * machine.ranks()) end(*failure_);
  if (++events_ % 1024 == 0 && job.on_progress) report_progress();
}

void Run::settle() {
  if (judge.state().notifications.is_empty() && transport.is_idle()) return;
  for (const Rank rank : transport.carry(judge.state().notifications)) wake(rank);
}

void Run::wake(Rank rank) { processes[static_cast<std::size_t>(rank)]->wake(); }

void Run::release_late_rank() {
  late.release();
  wake(late.rank());
}

void Run::wake_all() {
  judge.state().notifications.clear();
  // They count as running from now, or the first of them to wait again would see a standstill.
  ++running_;
  for (const auto& process : processes) process->wake();
  --running_;
}

void Run::check_standstill() {
  while (running_ == 0) {
    if (failure_) end(*failure_);
    if (judge.is_dying() || std::ranges::all_of(processes, &Process::has_exited)) end({});
    const bool has_freed_senders = transport.buffer_all(false);
    if (!has_freed_senders && late.is_held()) return release_late_rank();
    if (!has_freed_senders && !look_past_deadlock(false)) end({Ending::Type::Deadlock});
    wake_all();
  }
}

/// What the program does from here on would not happen under the library, so it is not shown.
bool Run::look_past_deadlock(bool polling) {
  threads::await_refusal();
  if (!judge.look_past_deadlock(
          polling ? "this assumes that ranks which have polled 100,000 times in vain would never stop" : ""))
    return false;
  std::fflush(nullptr);
  Surroundings::freeze_streams();
  muted_ = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
  const int nowhere = open("/dev/null", O_WRONLY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  transport.buffer_all(true);
  return true;
}

void Run::note_fruitless_poll() {
  if (late.is_held() && late.is_awaited_after_fruitless_poll(running_)) release_late_rank();
  ++fruitless_polls_;
  if (fruitless_polls_ == kPollsBeforeRelease && transport.buffer_all(false)) wake_all();
  if (fruitless_polls_ % kPollsBeforeDeadlock != 0 || fruitless_polls_ < kPollsOfEachBeforeDeadlock * running_) return;
  const bool may_be_held = judge.state().messaging.held() > 0 ||
                           judge.state().messaging.flow_control().has_ever_stalled() ||
                           judge.state().collectives.has_ever_held();
  if (may_be_held && look_past_deadlock(true)) wake_all();
}

void Run::note_failure(Ending ending) {
  if (!failure_) failure_ = std::move(ending);
}

void Run::check_interrupt() {
  if (interrupt == 0) return;
  const std::string why = interrupt == SIGALRM ? "the time limit was reached"
                                               : fmt::format("the run was ended by SIG{}", sigabbrev_np(interrupt));
  end({.type = Ending::Type::Cut, .message = why, .status = interrupt});
}

void Run::end(Ending ending) {
  if (Process* process = Process::current()) process->in_program = false;
  threads::yield_to_refusal();
  if (std::exchange(ending_, true)) _exit(1);
  if (failure_) ending = *failure_;
  loader::check_plugins();
  if (!initialized && ending.type == Ending::Type::Finished && !judge.is_dying() && !judge.is_over())
    refuse(fmt::format("{} never called MPI_Init, so nothing was checked", job.program.string()));
  if (!judge.is_dying() && !judge.is_over()) segments.count_all();
  // What stops a run that has no limits is the program's own fault, unless a profile says otherwise.
  if (!job.enact && judge.is_dying()) {
    ending = judge.conclude({}).ending;
    ending.type = Ending::Type::MpiError;
  }

  Report report{job.enact ? Report::Mode::Run : Report::Mode::Survey,
                {job.program},
                machine.ranks(),
                static_cast<int>(machine.nodes.size())};
  report.command.insert(report.command.end(), job.arguments.begin(), job.arguments.end());
  judge.set_command(report.command);
  report.simulated_seconds = scheduler->now();
  report.folded = memory.has_folded();
  if (job.enact) report.verdicts.push_back(judge.conclude(ending));
  if (survey_)
    report.verdicts = guarded([&] { return survey_->judges().conclude([&](Schedule&) { return ending; }, judge); });
  for (Verdict& verdict : report.verdicts) {
    if (!job.gpu_use.empty()) verdict.unjudged.push_back({gpu::kResource, gpu::why_unjudged(job.gpu_use)});
    if (RankClock::counts_real_time())
      verdict.could_differ.emplace_back(
          "a loop of the program depends on MPI_Wtime, so a faster machine may take more steps");
  }
  if (recording_) report.unwritten_trace = recording_->finish(job.enact ? report.verdicts.front().ending : ending);

  // A crash in the middle of the program's own output can leave a stream locked.
  std::signal(SIGALRM, [](int) { _exit(0); });
  if (muted_) flush_output();
  for (int stream = 0; muted_ && stream < 2; ++stream)
    dup2(muted_->at(static_cast<std::size_t>(stream)), STDOUT_FILENO + stream);
  job.on_report(report);
  if (ending.type == Ending::Type::Crash || ending.type == Ending::Type::Cut) alarm(2);
  fortran::close_units();
  flush_output();
  _exit(0);
}

void Run::refuse_to_load(const std::string& cause) const {
  if (Process* process = Process::current()) process->in_program = false;
  flush_output();
  job.on_unloadable(cause);
  _exit(0);
}

void Run::refuse(const std::string& cause) const {
  if (Process* process = Process::current()) process->in_program = false;
  flush_output();
  job.on_refusal(cause);
  _exit(0);
}

std::int64_t Run::tag_bound() {
  if (!tag_bound_)
    tag_bound_ = guarded([&] {
                   return survey_ ? survey_->judges().constant("MPI_TAG_UB") : judge.models().constant("MPI_TAG_UB");
                 }).value_or(INT32_MAX);
  return *tag_bound_;
}

bool Run::raises_errors_on_self() {
  constexpr std::string_view kName = "errors go to MPI_COMM_SELF";
  return guarded([&] { return survey_ ? survey_->judges().constant(kName) : judge.models().constant(kName); }) == 1;
}

Site Run::resolve(SiteId site) {
  const std::scoped_lock lock(resolving_);
  const auto [known, is_new] = sites_.try_emplace(site);
  if (is_new)
    stacks.read(site, [&, &into = known->second](const auto& stack, const auto& modules) {
      into = symbols_.resolve(stack, modules);
    });
  return known->second;
}

std::optional<std::int64_t> Run::touch_allowance(int node) {
  return guarded(
      [&] { return survey_ ? survey_->judges().touch_allowance(node) : judge.models().touch_allowance(node); });
}

void Run::report_progress() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_progress_ < job.progress_interval) return;
  last_progress_ = now;
  Progress progress{events_ / 2, guarded([&] { return survey_ ? survey_->judges().gauges() : judge.gauges(); })};
  std::ranges::stable_sort(progress.gauges, std::greater{}, fullness);
  job.on_progress(progress);
}

} // namespace headroom::smpi
