// What a rank keeps only if it runs Fortran.
#pragma once

#include "sim/smpi/runtime/process.hpp"

namespace headroom::smpi::fortran {

/// While one lives, the memory that the rank takes is headroom's, and is not charged to its node.
class Uncharged {
 public:
  Uncharged() = default;
  Uncharged(const Uncharged&) = delete;
  Uncharged& operator=(const Uncharged&) = delete;
  ~Uncharged() { process_.in_program = was_in_program_; }

 private:
  Process& process_ = me();
  bool was_in_program_ = std::exchange(process_.in_program, false);
};

/// The calling rank's one `State`.
template <class State> State& per_rank() {
  static std::vector<State> states = [] {
    const Uncharged uncharged;
    return std::vector<State>(run().processes.size());
  }();
  return states[static_cast<std::size_t>(me().rank)];
}

} // namespace headroom::smpi::fortran
