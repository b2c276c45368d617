// Tells in which of the user's steps a call falls. Nothing marks a step in a trace, but a call stack that runs once
// in each does, and runs of several lengths show which stacks those are.
#pragma once

#include "call_counts.hpp"

#include <span>

namespace headroom::forecast {

/// A loop of one rank that runs for as many steps as the user asks.
struct StepLoop {
  std::int64_t first = 0; ///< In the rank's calls.
  std::int64_t last = 0;
  std::int64_t first_step = 1;
  std::vector<std::int64_t> starts{}; ///< The call with which each step begins, from `first_step` on.

  /// A call after the loop counts as one of its last step.
  [[nodiscard]] std::int64_t step_of(std::int64_t call) const;
};

class StepClock {
 public:
  /// `runs` are in order of length, and the clock is for the last. Throws trace::Error.
  StepClock(std::span<const CallCounts> runs, StackTable& stacks);

  /// The last loop that the rank had begun by that call. Null if there is none.
  [[nodiscard]] const StepLoop* loop_at(Rank rank, std::int64_t call) const;

 private:
  std::vector<std::vector<StepLoop>> loops_; ///< By rank, in order.
};

} // namespace headroom::forecast
