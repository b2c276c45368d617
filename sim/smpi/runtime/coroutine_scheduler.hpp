// On the generated cluster only the order of events matters. There, one actor of SimGrid's runs all ranks as
// coroutines, which spares a round through SimGrid's engine at every send and wait.
#pragma once

#include "scheduler.hpp"

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>
#include <deque>
#include <queue>
#include <vector>

namespace headroom::smpi {

class CoroutineScheduler final : public Scheduler {
 public:
  /// Throws std::system_error if the stacks cannot be had.
  CoroutineScheduler(int ranks, std::size_t stack_bytes, std::size_t guard_bytes);

  [[noreturn]] void run_ranks();

  [[nodiscard]] Rank running_rank() const override { return running_; }
  [[nodiscard]] double now() const override { return now_; }
  void sleep_for(Process& process, double seconds) override;
  void sleep_until_woken(Process& process) override { switch_to_next(process); }
  void wake(Process& /*waker*/, Rank sleeper) override { ready_.push_back(sleeper); }
  int start_library(Process& process) override;
  void end_library(Process& /*process*/) override {}

 private:
  using Context = boost::context::detail::fcontext_t;
  using Alarm = std::pair<double, Rank>;

  static void start_rank(boost::context::detail::transfer_t previous) noexcept;
  void switch_to_next(Process& process);
  /// Keeps the present context in `own`.
  void continue_with(Rank next, Context& own);
  Rank take_next();

  [[gnu::tls_model("initial-exec")]] static inline thread_local Rank running_ = kNoPeer;

  std::byte* stacks_;
  std::size_t stack_bytes_;
  std::size_t guard_bytes_;
  std::vector<Context> contexts_; ///< Null until the rank starts.
  std::deque<Rank> ready_;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms_;
  double now_ = 0;
  std::size_t turns_since_alarm_ = 0;
};

} // namespace headroom::smpi
