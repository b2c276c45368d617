// The most that is outstanding at any one position of a rank.
#pragma once

#include "knowledge.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <utility>

namespace headroom {

/// Each amount is outstanding from some position up to the present. Only a position that has more than all later ones
/// can still become the peak, and in a program that synchronizes those are few.
class Overlap {
 public:
  /// `amount` is outstanding from `first` to `last`, or to a later `last` that was given before.
  void add(Position first, Position last, std::int64_t amount) {
    if (steps_.empty() || steps_.back().at < last) steps_.push_back({last, 0});
    const auto live = steps_.begin() + dropped_;
    const auto from = std::lower_bound(live, steps_.end(), first, [](const Step& s, Position p) { return s.at < p; });
    steps_.back().above_next += amount;
    auto overtaken = from;
    for (; overtaken != live && overtaken[-1].above_next <= amount; --overtaken) amount -= overtaken[-1].above_next;
    if (overtaken == live) {
      peak_ += amount;
      dropped_ = from - steps_.begin();
    } else {
      overtaken[-1].above_next -= amount;
      steps_.erase(overtaken, from);
    }
    if (2 * dropped_ > std::ssize(steps_) || steps_.size() > kMostSteps) compact();
  }

  [[nodiscard]] std::int64_t peak() const { return peak_; }

 private:
  struct Step {
    Position at = 0;
    std::int64_t above_next = 0;
  };
  static constexpr std::size_t kMostSteps = 1 << 14;

  /// Joining two steps can only raise later peaks, and by no more than what lay between the two.
  void compact() {
    steps_.erase(steps_.begin(), steps_.begin() + std::exchange(dropped_, 0));
    if (2 * steps_.size() <= kMostSteps) return;
    const auto lowest = peak_ / static_cast<std::int64_t>(kMostSteps / 8) + 1;
    std::size_t kept = 0;
    for (std::size_t i = 1; i < steps_.size(); ++i)
      if (steps_[kept].above_next < lowest)
        steps_[kept] = {steps_[i].at, steps_[kept].above_next + steps_[i].above_next};
      else
        steps_[++kept] = steps_[i];
    steps_.resize(kept + 1);
  }

  std::int64_t peak_ = 0;
  std::ptrdiff_t dropped_ = 0; ///< So many of the first steps no longer count.
  boost::container::small_vector<Step, 4> steps_;
};

} // namespace headroom
