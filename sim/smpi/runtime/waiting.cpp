// How a rank of a live run waits. What it waits for is the core's to say (sim/core/mpi/wait_rules.hpp).
#include "process.hpp"
#include "sim/smpi/mpi/communicators/duplication.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

/// A constructor that another member died in makes nothing, so it has nothing to return.
bool has_lost_its_new_object(const Process& process) {
  const Event& event = process.open_call().event;
  return event.call->action == Action::Construct && view::Split::of(event).color != kNoColor &&
         process.record_of(event.handle) == nullptr;
}

} // namespace

bool Process::is_call_satisfied() const { return is_satisfied(run().judge.state(), open_call()); }

int Process::wait_for_call() {
  run().settle();
  for (;; sleep_until_woken()) {
    if (const int error = take_error(); error != MPI_SUCCESS) return error;
    if (!is_call_satisfied()) continue;
    if (run().judge.is_dying() && has_lost_its_new_object(*this)) park();
    return MPI_SUCCESS;
  }
}

/// Flow control holds even those calls back that wait for nothing else, as MPI_Isend.
void Process::wait_for_network(const Event& completion) {
  run().settle();
  while (!run().judge.admits(completion) && take_error() == MPI_SUCCESS) sleep_until_woken();
}

void Process::wait_for_buffer(const Transmission& transmission) {
  while (!transmission.done) sleep_until_woken();
}

void Process::fall_behind() {
  run().settle();
  run().late.hold();
  while (run().late.is_held()) sleep_until_woken();
}

int Process::take_error() {
  const std::optional<EnactedError> enacted = run().judge.take_error(rank);
  if (!enacted) return MPI_SUCCESS;
  if (enacted->fatal) {
    run().settle(); // The decision may apply to ranks that are asleep.
    park();
  }
  const int error = errors.adopt(*enacted);
  return fail_duplications(error) ? MPI_SUCCESS : error;
}

void Process::stop_running(State state) {
  state_ = state;
  run().count_running(-1);
  run().check_standstill();
}

void Process::sleep_until_woken() {
  stop_running(State::Asleep);
  run().scheduler->sleep_until_woken(*this);
}

void Process::wake() {
  const bool is_asleep = state_ == State::Asleep;
  if (!is_asleep && (state_ != State::BlockedInSmpi || !is_call_satisfied())) return;
  state_ = State::Running;
  run().count_running(1);
  if (is_asleep) run().scheduler->wake(me(), rank);
}

// The data that a root sends ahead takes memory, and in SMPI a linear search.
void Process::keep_in_step() {
  run().settle();
  const ObjectRecord* on = record_of(active_call().event->on);
  if (on == nullptr || !is_call_satisfied()) return;
  const auto is_ahead = [&] { return on->collectives > on->membership.context->closed + lead_; };
  double pause = 1e-6;
  for (int tries = 0; tries < 16 && is_ahead(); ++tries) sleep_for(pause *= 2);
  if (is_ahead()) lead_ *= 2;
}

void Process::run_in_smpi(const std::function<void()>& collective) {
  keep_in_step();
  is_in_smpi_ = true;
  if (!is_call_satisfied()) stop_running(State::BlockedInSmpi);
  suspend(collective);
  is_in_smpi_ = false;
  if (std::exchange(state_, State::Running) == State::BlockedInSmpi) run().count_running(1);
}

int Process::pause_after_poll() {
  // Short at first, so that a busy receiver keeps up. Long later, so that a sleeping peer costs few polls.
  poll_pause_ = std::clamp(poll_pause_ * 1.05, 1e-6, 1e-2);
  run().note_fruitless_poll();
  sleep_for(poll_pause_);
  return take_error();
}

void Process::park() {
  in_program = false;
  if (state_ != State::Parked) stop_running(State::Parked);
  for (;;) run().scheduler->sleep_until_woken(*this);
}

} // namespace headroom::smpi
