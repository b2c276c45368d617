// Passes on to a level's account only the values that matter, since most calls repeat their tag and count.
#pragma once

#include "models/api/ledger.hpp"
#include "models/api/model.hpp"

#include <vector>

namespace headroom {

class LevelFilter {
 public:
  LevelFilter(Account& account, const Machine& machine)
      : account_(account), ranks_(static_cast<std::size_t>(machine.ranks())) {}

  /// A value counts if it is the rank's highest, or if those of its call site rise: behind a higher one, they may
  /// yet be the first to pass the limit.
  void reach(const Event& event, std::int32_t value) {
    Highest& highest = ranks_[static_cast<std::size_t>(event.rank)];
    if (event.site >= highest.by_site.size()) highest.by_site.resize(std::size_t{event.site} + 1);
    std::int32_t& before = highest.by_site[event.site];
    if (value <= before) return;
    if (before > 0 || value > highest.of_rank) account_.reach(event.rank, value, origin_of(event));
    before = value;
    highest.of_rank = std::max(highest.of_rank, value);
  }

 private:
  struct Highest {
    std::int32_t of_rank = 0;
    std::vector<std::int32_t> by_site;
  };

  Account& account_;
  std::vector<Highest> ranks_;
};

} // namespace headroom
