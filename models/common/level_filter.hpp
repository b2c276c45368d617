// Passes on to a level's account only the values that matter, since most calls repeat their tag and count.
#pragma once

#include "models/api/ledger.hpp"
#include "models/api/model.hpp"

#include <algorithm>
#include <vector>

namespace headroom {

class LevelFilter {
 public:
  LevelFilter(Account& account, const Machine& machine)
      : account_(account), highest_(static_cast<std::size_t>(machine.ranks())) {}

  /// A value counts if it is the rank's highest, or if those of its call site rise: behind a higher one, they may
  /// yet be the first to pass the limit.
  void reach(const Event& event, std::int32_t value) {
    const std::size_t place = event.site * highest_.size() + static_cast<std::size_t>(event.rank);
    if (place >= highest_by_site_.size() || value > highest_by_site_[place]) note_high(event, value, place);
  }

 private:
  [[gnu::noinline]] void note_high(const Event& event, std::int32_t value, std::size_t place) {
    if (place >= highest_by_site_.size()) highest_by_site_.resize((std::size_t{event.site} + 1) * highest_.size());
    std::int32_t& of_rank = highest_[static_cast<std::size_t>(event.rank)];
    if (highest_by_site_[place] > 0 || value > of_rank) account_.reach(event.rank, value, origin_of(event));
    highest_by_site_[place] = value;
    of_rank = std::max(of_rank, value);
  }

  Account& account_;
  std::vector<std::int32_t> highest_;         ///< By rank.
  std::vector<std::int32_t> highest_by_site_; ///< By site, then by rank.
};

} // namespace headroom
