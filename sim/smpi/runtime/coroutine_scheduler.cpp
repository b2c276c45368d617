#include "coroutine_scheduler.hpp"

#include "process.hpp"
#include "sim/smpi/loader/loader.hpp"

#include <sys/mman.h>

#include <numeric>
#include <system_error>

namespace headroom::smpi {
namespace {

namespace contexts = boost::context::detail;

constexpr double kClockPrecision = 1e-9; ///< As SimGrid's is set.
constexpr std::size_t kTurnsPerRank = 64;

std::size_t whole_pages(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  return (bytes + page - 1) / page * page;
}

} // namespace

CoroutineScheduler::CoroutineScheduler(int ranks, std::size_t stack_bytes, std::size_t guard_bytes)
    : stack_bytes_(whole_pages(stack_bytes)), guard_bytes_(guard_bytes), contexts_(static_cast<std::size_t>(ranks)),
      ready_(contexts_.size()) {
  const std::size_t each = guard_bytes_ + stack_bytes_;
  stacks_ = map_untouched(each * contexts_.size());
  if (stacks_ == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make the ranks' stacks");
  for (std::size_t rank = 0; guard_bytes_ > 0 && rank < contexts_.size(); ++rank)
    mprotect(stacks_ + rank * each, guard_bytes_, PROT_NONE);
  std::iota(ready_.begin(), ready_.end(), 0);
}

void CoroutineScheduler::run_ranks() {
  Context of_actor = nullptr;
  for (;;) continue_with(take_next(), of_actor);
}

void CoroutineScheduler::start_rank(contexts::transfer_t previous) noexcept {
  *static_cast<Context*>(previous.data) = previous.fctx;
  loader::run_rank();
  me().park();
}

void CoroutineScheduler::sleep_for(Process& process, double seconds) {
  if (seconds <= 0) return;
  alarms_.emplace(now_ + std::max(seconds, kClockPrecision), process.rank);
  switch_to_next(process);
}

// As on a real machine, all ranks have started before one gets far.
int CoroutineScheduler::start_library(Process& process) {
  ready_.push_back(process.rank);
  switch_to_next(process);
  return MPI_SUCCESS;
}

void CoroutineScheduler::switch_to_next(Process& process) {
  if (const Rank next = take_next(); next != process.rank)
    process.suspend([&] { continue_with(next, contexts_[static_cast<std::size_t>(process.rank)]); });
}

void CoroutineScheduler::continue_with(Rank next, Context& own) {
  const auto index = static_cast<std::size_t>(running_ = next);
  if (contexts_[index] == nullptr)
    contexts_[index] =
        contexts::make_fcontext(stacks_ + (index + 1) * (guard_bytes_ + stack_bytes_), stack_bytes_, start_rank);
  const contexts::transfer_t previous = contexts::jump_fcontext(contexts_[index], static_cast<void*>(&own));
  *static_cast<Context*>(previous.data) = previous.fctx;
}

Rank CoroutineScheduler::take_next() {
  // Ranks that keep waking each other take no simulated time, and must not starve one that sleeps.
  if (ready_.empty() || (++turns_since_alarm_ > kTurnsPerRank * contexts_.size() && !alarms_.empty())) {
    if (alarms_.empty()) run().end({Ending::Type::Deadlock});
    turns_since_alarm_ = 0;
    now_ = alarms_.top().first;
    for (; !alarms_.empty() && alarms_.top().first <= now_ + kClockPrecision; alarms_.pop())
      ready_.push_back(alarms_.top().second);
  }
  const Rank next = ready_.front();
  ready_.pop_front();
  return next;
}

} // namespace headroom::smpi
