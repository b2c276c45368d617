#include "process.hpp"

#include "sim/smpi/mpi/communicators/duplication.hpp"
#include "sim/smpi/libc/threads.hpp"
#include "traces/capture/calls.hpp"
#include "traces/capture/description.hpp"

#include <fmt/core.h>
#include <simgrid/s4u/Actor.hpp>

#include <algorithm>

namespace headroom::smpi {
namespace {

namespace this_actor = simgrid::s4u::this_actor;

bool may_come_outside_mpi(const Call& call) {
  constexpr std::array kAlways{
      &calls::Initialized, &calls::Finalized,   &calls::Get_version,  &calls::Get_library_version,
      &calls::Abort,       &calls::Error_class, &calls::Error_string, &calls::Get_processor_name};
  return std::ranges::count(kAlways, &call) > 0 || call.action == Action::Init || call.name.starts_with("MPI_Info_") ||
         call.name.starts_with("MPI_T_") || call.name.starts_with("MPI_Session_");
}

/// These register their buffers before the matches that they cause are carried out.
bool moves_data(const Call& call) {
  return call.action == Action::Send || call.action == Action::Receive || call.action == Action::SendReceive ||
         call.action == Action::MatchedReceive || call.action == Action::Start;
}

} // namespace

Process::Process(Rank world_rank, simgrid::s4u::Host* on_host) : host(on_host) { rank = world_rank; }

Process* Process::current() {
  if (Run::started == nullptr) return nullptr;
  const simgrid::s4u::Actor* actor = simgrid::s4u::Actor::self();
  const auto number = static_cast<std::size_t>(actor != nullptr ? actor->get_pid() : 0);
  return number >= 1 && number <= run().processes.size() ? run().processes[number - 1].get() : nullptr;
}

int Process::admit(const Call& call, const capture::Arguments& given) {
  levels_.push_back({&call, &given, nullptr, std::exchange(in_program, false)});
  run().check_interrupt();
  if ((stage == Stage::Fresh || stage == Stage::Finalized) && !may_come_outside_mpi(call))
    fail(Ending::Type::MpiError, fmt::format("rank {} called {} {}", rank, call.name,
                                             stage == Stage::Fresh ? "before MPI_Init" : "after MPI_Finalize"));
  const bool lacks_result =
      (call.timing == Timing::Nonblocking || call.timing == Timing::Persistent) && given.request == nullptr;
  const bool lacks_handle =
      call.kind != Kind::None && given.made == nullptr && given.freed == nullptr && call.form != Form::Borrowed;
  if (lacks_result || lacks_handle || (given.color && *given.color < 0 && *given.color != MPI_UNDEFINED))
    return MPI_ERR_ARG;
  if (moves_data(call) || call.action == Action::OneSided)
    if (const int error = check_buffers(given); error != MPI_SUCCESS) return error;
  if (call.action == Action::Free && !capture::key_at(call.kind, given.freed) && call.kind != Kind::Group &&
      call.kind != Kind::ErrorHandler)
    return reject(call.kind);
  return MPI_SUCCESS;
}

int Process::reject(Kind kind) {
  // MPICH lets a key be freed again while an attribute has it, and delete callbacks count on that.
  if (const void* freed = level().given->freed;
      kind == Kind::Keyval && freed != nullptr && keyvals.is_in_use(*static_cast<const int*>(freed)))
    return MPI_SUCCESS;
  errors.note_invalid(kind);
  return error_class_of(kind);
}

namespace {

/// As the mpi.h that the program was built with has it.
int bsend_overhead_of(Interface interface) {
  constexpr int kOfMpich = 96;
  constexpr int kOfSmpi = 0;
  return interface == Interface::Headroom ? MPI_BSEND_OVERHEAD : interface == Interface::Mpich ? kOfMpich : kOfSmpi;
}

} // namespace

int Process::enter(Event& event) {
  Run& the_run = run();
  levels_.back().event = &event;
  if (the_run.judge.is_out(rank)) park();
  if (event.call->kind == Kind::Window) the_run.segments.count_before(event);
  if (event.call == &calls::Comm_split_type && !finds_hardware(*level().given)) event.color = kNoColor;
  if (event.call->action == Action::AttachBuffer) event.key = bsend_overhead_of(the_run.job.interface);
  the_run.transport.pace(*this, event);
  event.handled = errors.handler_for(*this) != MPI_ERRORS_ARE_FATAL;
  the_run.raise(event);
  if (!moves_data(*event.call) || the_run.judge.state().notifications.refused) the_run.settle();
  if (const int error = meet_strike(); error != MPI_SUCCESS) return error;
  return open_call().valid ? MPI_SUCCESS : error_in(event);
}

void Process::complete(const Event& event) {
  if (event.call->timing != Timing::Polling || !event.failed) poll_pause_ = 0;
  run().raise(event);
  run().settle();
}

int Process::leave(int code) {
  surroundings.enter();
  if (code != MPI_SUCCESS) code = errors.raise(*this, code);
  in_program = level().from_program;
  levels_.pop_back();
  return code;
}

SiteId Process::site_of(const capture::Caller& caller) { return run().stacks.identify(stack_cache_, caller); }

const OpenCall& Process::open_call() const { return *run().judge.state().call_of(rank, 0); }

int Process::meet_strike() {
  const std::optional<EnactedError> strike = run().judge.take_error(rank);
  if (!strike) return MPI_SUCCESS;
  if (strike->fatal) park();
  const int error = errors.adopt(*strike);
  return fail_duplications(error) ? MPI_SUCCESS : error;
}

int Process::wait_for_call() {
  return wait_until([&] { return run().judge.state().can_finish(open_call()); });
}

void Process::stop_running(State state) {
  state_ = state;
  run().count_running(-1);
  run().check_standstill();
}

void Process::sleep() {
  if (!gate_) {
    gate_ = simgrid::s4u::Semaphore::create(0); // Others may have run meanwhile, so look again first.
    return;
  }
  stop_running(State::Asleep);
  gate_->acquire();
  surroundings.enter();
}

void Process::wake() {
  const bool asleep = state_ == State::Asleep;
  if (!asleep && (state_ != State::InSmpi || !run().judge.state().can_finish(open_call()))) return;
  state_ = State::Running;
  run().count_running(1);
  if (asleep) gate_->release();
}

void Process::keep_in_step() {
  const RunState& state = run().judge.state();
  // What a root sends ahead takes memory, and in SMPI a linear search.
  if (const ObjectRecord* on = state.objects.find(rank, level().event->on); on != nullptr && state.can_finish(open_call())) {
    const auto is_ahead = [&] { return on->turn > on->membership.context->closed + lead_; };
    double pause = 1e-6;
    for (int tries = 0; tries < 16 && is_ahead(); ++tries) this_actor::sleep_for(pause *= 2);
    if (is_ahead()) lead_ *= 2;
  }
}

void Process::enter_smpi() {
  keep_in_step();
  if (!run().judge.state().can_finish(open_call())) stop_running(State::InSmpi);
}

void Process::leave_smpi() {
  if (std::exchange(state_, State::Running) == State::InSmpi) run().count_running(1);
}

int Process::pause_after_poll() {
  // Short at first, so that a busy receiver keeps up. Long later, so that a sleeping peer costs few polls.
  poll_pause_ = std::clamp(poll_pause_ * 1.05, 1e-6, 1e-2);
  run().note_fruitless_poll();
  this_actor::sleep_for(poll_pause_);
  return meet_strike();
}

void Process::fail(Ending::Type type, const std::string& message, int status) {
  in_program = false;
  run().doom({type, message, rank, std::string(is_in_call() ? level().call->name : ""),
              run().resolve(run().stacks.unwind()), status});
  park();
}

void Process::exit(int status) {
  while (!at_exit.empty()) {
    const auto handler = std::move(at_exit.back());
    at_exit.pop_back();
    handler();
  }
  if (std::exchange(exited_, true)) return;
  in_program = false;
  const bool early = stage == Stage::Initialized || stage == Stage::Finalizing;
  if ((status & 0xff) != 0 || early) {
    const SiteId site = run().stacks.unwind();
    run().doom(
        {Ending::Type::ExitStatus,
         fmt::format("rank {} exited with status {}{}", rank, status, early ? ", without calling MPI_Finalize" : ""),
         rank, "", site != 0 ? std::optional(run().resolve(site)) : std::nullopt, status});
  }
  stop_running(State::Parked);
}

void Process::note_return() {
  if (std::exchange(exited_, true)) return;
  if (stage == Stage::Initialized)
    run().doom({Ending::Type::ExitStatus, fmt::format("rank {} ended without calling MPI_Finalize", rank), rank});
  state_ = State::Parked;
  run().count_running(-1);
}

void Process::park() {
  in_program = false;
  if (state_ != State::Parked) stop_running(State::Parked);
  for (;;) this_actor::suspend();
}

} // namespace headroom::smpi

namespace headroom::capture {

Sink& current_sink(const Call& call) {
  smpi::threads::yield_to_refusal();
  if (smpi::Process* process = smpi::Process::current()) return *process;
  if (smpi::Run::started == nullptr) {
    fmt::print(stderr, "{0} called {1}, and has no MPI library. Start it with:\n", program_invocation_name, call.name);
    fmt::print(stderr, "  headroom run -n RANKS --profile NAME -- {}\n", program_invocation_name);
    std::exit(2);
  }
  smpi::threads::refuse(call);
}

} // namespace headroom::capture
