#include "spinning.hpp"

#include "sim/smpi/libc/interposition.hpp"
#include "sim/smpi/loader/loader.hpp"

#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>

namespace headroom::smpi {
namespace {

bool is_watching = false;

#ifdef __x86_64__
constexpr long kTickNanoseconds = 4'000'000;
constexpr long kSecondLookNanoseconds = 50'000;
/// A loop that counts its turns never repeats a state. One that stays in a few instructions for so many ticks without
/// floating-point work is taken to wait too.
constexpr int kTicksOfCountingLoop = 100;
constexpr greg_t kBytesOfTightLoop = 128;
constexpr std::size_t kStatesKept = 8;

struct ProcessorState {
  std::array<greg_t, REG_RIP + 1> integers;
  std::array<std::uint64_t, 32> vectors;

  bool operator==(const ProcessorState&) const = default;
};

struct SpinHistory {
  std::array<ProcessorState, kStatesKept> states{};
  std::size_t ticks = 0;
  std::int64_t calls = 0; ///< The rank's MPI calls at the last tick.
  int ticks_in_place = 0;
};

std::vector<std::unique_ptr<SpinHistory>> histories;
timer_t second_look;

bool is_spinning(SpinHistory& history, const Process& process, const mcontext_t& context) {
  if (history.calls != process.clock.calls()) history = {.calls = process.clock.calls()};
  ProcessorState state{};
  std::copy_n(context.gregs, state.integers.size(), state.integers.begin());
  std::memcpy(state.vectors.data(), context.fpregs->_xmm, sizeof state.vectors);
  const bool is_repeated = std::ranges::count(history.states, state) > 0;
  const ProcessorState& last = history.states[history.ticks++ % kStatesKept];
  const bool is_in_place =
      last.vectors == state.vectors && std::abs(last.integers[REG_RIP] - state.integers[REG_RIP]) < kBytesOfTightLoop;
  history.ticks_in_place = is_in_place ? history.ticks_in_place + 1 : 0;
  history.states[history.ticks % kStatesKept] = state;
  return is_repeated || history.ticks_in_place >= kTicksOfCountingLoop;
}

// It runs on the rank's own stack, so the rank can be suspended in it.
void on_tick(int /*signal*/, siginfo_t* /*info*/, void* interrupted) {
  const mcontext_t& context = static_cast<ucontext_t*>(interrupted)->uc_mcontext;
  const auto* code = reinterpret_cast<const void*>(context.gregs[REG_RIP]); // NOLINT(performance-no-int-to-ptr)
  Process* process = program();
  if (process == nullptr || !loader::owns(process->rank, code)) return;
  const int error = errno;
  std::unique_ptr<SpinHistory>& history = histories[static_cast<std::size_t>(process->rank)];
  if (!history) history = std::make_unique<SpinHistory>(); // The rank is in its own code, and so not inside malloc.
  if (is_spinning(*history, *process, context) && yield_if_rank(code)) {
    const itimerspec soon{{}, {0, kSecondLookNanoseconds}};
    timer_settime(second_look, 0, &soon, nullptr);
  }
  errno = error;
}

void start_timers() {
  histories.resize(run().processes.size());
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  action.sa_sigaction = on_tick;
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMAX - 1;
  sigaction(event.sigev_signo, &action, nullptr);
  timer_t ticker{};
  timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &ticker);
  timer_create(CLOCK_MONOTONIC, &event, &second_look);
  const itimerspec ticks{{0, kTickNanoseconds}, {0, kTickNanoseconds}};
  timer_settime(ticker, 0, &ticks, nullptr);
}
#else
void start_timers() {}
#endif

} // namespace

void watch_for_spinning() {
  if (!std::exchange(is_watching, true)) start_timers();
}

bool yield_if_rank(const void* code) {
  Process* process = is_watching ? program() : nullptr;
  if (process == nullptr || !loader::owns(process->rank, code)) return false;
  const InLayer in_layer(*process);
  run().check_interrupt();
  if (run().late.is_held()) run().release_late_rank();
  process->pause_after_poll();
  return true;
}

} // namespace headroom::smpi
