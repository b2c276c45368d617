// Finds the loops of a rank's run from when each of its call sites ran.
#pragma once

#include "sim/core/mpi/activity.hpp"

#include <span>

namespace headroom {

/// A stretch of the run in which call sites take turns. It includes the loops inside it.
struct Loop {
  std::int64_t first = 0; ///< In the rank's calls.
  std::int64_t last = 0;
  std::int64_t rounds = 0;      ///< How often a typical one of its sites ran.
  std::int64_t most_rounds = 0; ///< Of the sites that run throughout it.
  std::int64_t sites = 0;
  bool communicates = false;       ///< It waits for data, as a time loop does and most set-up loops do not.
  bool is_on_command_line = false; ///< One of its sites ran as often as a number on the command line says.

  [[nodiscard]] std::int64_t calls() const { return last - first + 1; }
  [[nodiscard]] bool contains(std::int64_t call) const { return first <= call && call <= last; }
};

struct Phases {
  std::vector<Loop> loops;               ///< In order. Those inside MPI_Finalize are left out.
  std::vector<Activity::Span> repeating; ///< The sites that the loops are made of.

  /// Null if that call of the rank is in none.
  [[nodiscard]] const Loop* loop_at(std::int64_t call) const;
};

Phases phases_of(const Activity& activity, std::span<const std::int64_t> stated_numbers);

} // namespace headroom
