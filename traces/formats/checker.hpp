// The core trusts its events, so those from a file are checked first.
#pragma once

#include "trace.hpp"

namespace headroom::trace {

class Checker {
 public:
  explicit Checker(const Contents& contents);

  /// Takes each rank's events in their order. Throws Error.
  void check(const Event& event);

 private:
  struct Open {
    const Call* call;
    std::uint16_t thread;
    Handle on;
    Handle handle;
    Handle request;
  };
  struct RankState {
    std::vector<Open> open;
    Handle highest = kSelf;
  };

  [[nodiscard]] bool has_sound_list(const Event& event) const;
  static void enter(const Event& event, RankState& rank);
  static void complete(const Event& event, RankState& rank);

  const Contents& contents_;
  std::vector<RankState> ranks_;
};

/// Throws Error: "rank 3's MPI_Send has ...".
[[noreturn]] void refuse_event(const Event& event, std::string_view fault);

} // namespace headroom::trace
