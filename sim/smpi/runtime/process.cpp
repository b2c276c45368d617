#include "process.hpp"

#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/libc/file_changes.hpp"
#include "sim/smpi/libc/threads.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/mpi/environment/info.hpp"
#include "spinning.hpp"
#include "traces/capture/description.hpp"

#include <fmt/core.h>

namespace headroom::smpi {
namespace {

/// Whether the datatypes of this call describe data that it moves, so that they have to be committed.
bool moves_data(const Call& call) { return call.waits_for == Call::Wait::Transfers || call.action == Action::OneSided; }

bool begins_send(const Call& call) {
  return (call.sends() && call.timing != Timing::Persistent) || call.action == Action::Start;
}

bool is_in_child = false;

} // namespace

void Process::forget_current() {
  is_in_child = true;
  in_mpi_ = nullptr;
}

Process::Process(Rank world_rank) { rank = world_rank; }
Process::~Process() = default;

Process* Process::ask_scheduler() {
  if (Run::started == nullptr || is_in_child) return nullptr;
  const auto running = static_cast<std::size_t>(run().scheduler->running_rank());
  return running < run().processes.size() ? run().processes[running].get() : nullptr;
}

Process& calling_process(const Call& call) {
  threads::yield_to_refusal();
  if (Process* process = Process::current()) return *process;
  if (Run::started == nullptr) {
    fmt::print(stderr, "{0} called {1}, and has no MPI library. Start it with:\n", program_invocation_name, call.name);
    fmt::print(stderr, "  headroom run -n RANKS --profile NAME -- {}\n", program_invocation_name);
    std::exit(2);
  }
  threads::refuse(call);
}

void refuse_more_handles(Kind kind) {
  me().fail(Ending::Type::Unsupported,
            fmt::format("rank {} has too many handles of one kind ({}) to be simulated", me().rank, name_of(kind)));
}

int Process::admit(const Call& call, const capture::Arguments& given) {
  active_calls_.push_back({&call, &given, nullptr, std::exchange(in_program, false)});
  in_mpi_ = this;
  run().check_interrupt();
  if (stage != Stage::Initialized && open_sessions == 0 && !call.has(Call::Trait::AnyTime))
    fail(Ending::Type::MpiError, fmt::format("rank {} called {} {}", rank, call.name,
                                             stage == Stage::Fresh ? "before MPI_Init" : "after MPI_Finalize"));
  if (call.action == Action::Collective) clock.note_collective(given);
  return check_arguments(call, given);
}

/// Capture checks the handles that an event names. This checks what capture would trip over, or does not look at.
int Process::check_arguments(const Call& call, const capture::Arguments& given) {
  const bool lacks_request = call.returns_request() && given.request == nullptr;
  const bool lacks_handle =
      call.kind != Kind::None && given.made == nullptr && given.freed == nullptr && call.form != Form::Borrowed;
  if (lacks_request || lacks_handle || (given.color && *given.color < 0 && *given.color != MPI_UNDEFINED))
    return MPI_ERR_ARG;
  if (moves_data(call))
    if (const int error = check_buffers(given); error != MPI_SUCCESS) return error;
  if (given.info && *given.info != MPI_INFO_NULL && find_info(*given.info) == nullptr) return reject(Kind::Info);
  if (given.session && !objects.sessions.find(*given.session)) return reject(Kind::Session);
  errors.has_given_handler = errors.has_given_handler || given.errhandler;
  if (given.errhandler && !is_error_handler(*given.errhandler)) return reject(Kind::ErrorHandler);
  if (call.action == Action::Free && !capture::key_at(call.kind, given.freed) && call.kind != Kind::Group &&
      call.kind != Kind::ErrorHandler)
    return reject(call.kind);
  return MPI_SUCCESS;
}

int Process::reject(Kind kind) {
  // MPICH lets a key be freed again while an attribute has it, and delete callbacks count on that.
  if (const void* freed = active_call().given->freed;
      kind == Kind::Keyval && freed != nullptr && keyvals.is_in_use(*static_cast<const int*>(freed)))
    return MPI_SUCCESS;
  errors.note_invalid(kind);
  return error_class_of(kind);
}

int Process::enter(Event& event) {
  Run& the_run = run();
  const Call& call = *event.call;
  active_calls_.back().event = &event;
  if (the_run.late.is_held_at(event)) fall_behind();
  if (the_run.judge.has_no_calls_left(rank)) park();
  if (call.kind == Kind::Window) the_run.segments.count_before(event);
  if (call.kind == Kind::Window) watch_for_spinning();
  if (call.kind == Kind::File) note_file_change();
  if (call.timing != Timing::Polling) clock.note_call();
  if (begins_send(call)) the_run.network->before_send(std::max<std::int64_t>(event.send.bytes(), 0));

  // What capture cannot know.
  if (call.has(Call::Trait::ByHardware))
    view::Split{hardware_color(*active_call().given), view::Split::of(event).key}.store_in(event);
  if (call.action == Action::AttachBuffer)
    view::AttachedBuffer{event.size, the_run.interface.header_constants().bsend_overhead}.store_in(event);
  if (call.waits_for == Call::Wait::Program) view::note_awaits_signal(event);
  event.handled = errors.handler_for(*this) != MPI_ERRORS_ARE_FATAL;

  the_run.raise(event);
  if (const int error = take_error(); error != MPI_SUCCESS) return error;
  return open_call().valid ? MPI_SUCCESS : error_in(open_call());
}

void Process::complete(const Event& event) {
  if (event.call->timing != Timing::Polling || !event.failed) poll_pause_ = 0;
  Run& the_run = run();
  if (the_run.late.is_held_at(event)) fall_behind();
  if (the_run.judge.state().messaging.flow_control().has_ever_stalled()) wait_for_network(event);
  the_run.raise(event);
  the_run.settle();
  if (the_run.late.is_held() && the_run.late.is_polled_for(event, the_run.running())) the_run.release_late_rank();
}

int Process::leave(int code) {
  if (code != MPI_SUCCESS) code = errors.raise(*this, code);
  in_program = active_call().from_program;
  active_calls_.pop_back();
  in_mpi_ = nullptr;
  clock.after_call();
  return code;
}

SiteId Process::site_of(const capture::Caller& caller) { return run().stacks.identify(stack_cache_, caller); }

// Only a rank's main thread may call MPI in a live run.
const OpenCall& Process::open_call() const { return *run().judge.state().call_of(rank, 0); }

const ObjectRecord* Process::record_of(Handle handle) const { return run().judge.state().objects.find(rank, handle); }

void Process::fail(Ending::Type type, const std::string& message, int status) {
  in_program = false;
  run().note_failure({type, message, rank, std::string(is_in_call() ? active_call().call->name : ""),
                      run().resolve(run().stacks.unwind()), status});
  park();
}

void Process::run_exit_handlers() {
  while (!at_exit.empty()) {
    const auto handler = std::move(at_exit.back());
    at_exit.pop_back();
    handler();
  }
}

void Process::exit(int status) {
  in_mpi_ = nullptr; // A callback may end the rank inside a call.
  run_exit_handlers();
  if (std::exchange(exited_, true)) return;
  in_program = false;
  const bool early = stage == Stage::Initialized || stage == Stage::Finalizing;
  if ((status & 0xff) != 0 || early) {
    const SiteId site = run().stacks.unwind();
    run().note_failure(
        {Ending::Type::ExitStatus,
         fmt::format("rank {} exited with status {}{}", rank, status, early ? ", without calling MPI_Finalize" : ""),
         rank, "", site != 0 ? std::optional(run().resolve(site)) : std::nullopt, status});
  }
  // Only now, since a session may follow MPI_Finalize.
  if (objects.world && !early) run().scheduler->end_library(*this);
  RuntimeState::reset();
  stop_running(State::Parked);
}

void Process::note_return() {
  if (std::exchange(exited_, true)) return;
  if (stage == Stage::Initialized)
    run().note_failure(
        {Ending::Type::ExitStatus, fmt::format("rank {} ended without calling MPI_Finalize", rank), rank});
  state_ = State::Parked;
  run().count_running(-1);
}

} // namespace headroom::smpi

headroom::capture::Sink& headroom::capture::current_sink(const Call& call) { return smpi::calling_process(call); }
