// How far each rank has come, counted in calls. Blame and forecasts use these counts in place of time.
#pragma once

#include "models/api/event.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace headroom {

/// One call of one rank.
struct CallRef {
  Origin origin{};
  std::int64_t index = 0; ///< The rank's Nth call of this function.
  std::int64_t calls = 0; ///< The rank's Nth call of any function.
  bool handled = false;
};

class Activity {
 public:
  /// When a call site ran, in calls.
  struct Span {
    std::int64_t first = 0;
    std::int64_t last = 0;
  };

  CallRef latest{};
  std::int64_t calls = 0; ///< Without polls that found nothing: how often those run is mere timing.
  std::int64_t steps = 0; ///< Calls that communicated and waited. They tell a time loop from a set-up loop.
  std::vector<Span> sites;
  int open = 0;            ///< How many calls it is inside.
  bool finalizing = false; ///< It has entered MPI_Finalize.

  void enter(const Event& event) {
    latest = {origin_of(event), ++count_of(event.call), ++calls, event.handled};
    if (event.site >= sites.size()) sites.resize(std::size_t{event.site} + 1);
    Span& span = sites[event.site];
    if (span.first == 0) span.first = calls;
    span.last = calls;
    ++open;
  }

  void complete(const Event& event) {
    --open;
    if (event.failed && event.call->timing == Timing::Polling) --calls;
    if (!event.failed && is_step(*event.call)) ++steps;
  }

 private:
  static bool is_step(const Call& call) {
    switch (call.action) {
      case Action::Send:
      case Action::Receive:
      case Action::SendReceive:
      case Action::MatchedReceive:
      case Action::Collective:
      case Action::FileAccess: return call.timing == Timing::Blocking;
      case Action::Complete:
      case Action::CloseEpoch: return true;
      default: return false;
    }
  }

  std::int64_t& count_of(const Call* call) {
    for (auto& [known, count] : counts_)
      if (known == call) return count;
    return counts_.emplace_back(call, 0).second;
  }

  std::vector<std::pair<const Call*, std::int64_t>> counts_; // A program uses few of the 400 functions.
};

struct Activities {
  std::vector<Activity> ranks;
  Rank caller = 0;      ///< Whose event is being processed.
  bool closing = false; ///< The models are in `on_collective`, so each member is taken to be in that call.

  Activity& operator[](Rank rank) { return ranks[static_cast<std::size_t>(rank)]; }
  const Activity& operator[](Rank rank) const { return ranks[static_cast<std::size_t>(rank)]; }
};

} // namespace headroom
