// How an amount has risen and fallen over a rank's calls, in bounded space.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace headroom {

class Trend {
 public:
  /// A call in which the amount was higher than ever before.
  struct High {
    std::int64_t calls = 0;
    std::int64_t amount = 0;
    std::int64_t floor = INT64_MAX; ///< The lowest that it has fallen to since the entry before, if it has fallen.
    std::int64_t pause = 0;         ///< The longest time without a new high since the entry before.
  };

  /// `amount` is above `most()`.
  void rise(std::int64_t calls, std::int64_t amount);
  /// Only a fall below all since the latest high is of interest.
  [[nodiscard]] bool is_new_low(std::int64_t amount) const { return amount < lowest_; }
  /// `amount` is a new low.
  void fall(std::int64_t calls, std::int64_t amount);

  [[nodiscard]] std::int64_t most() const { return most_; }
  /// The calls that have set a new high.
  [[nodiscard]] std::int64_t growths() const { return history().growths; }
  /// The new highs that came after a fall.
  [[nodiscard]] std::int64_t recoveries() const { return history().recoveries; }
  [[nodiscard]] bool falls_while_growing() const { return recoveries() > 0; }
  [[nodiscard]] std::int64_t first_growth() const {
    return history().earlier.empty() ? last_growth() : history().earlier.front().calls;
  }
  [[nodiscard]] std::int64_t last_growth() const { return history().latest.calls; }
  /// 0 if it has never fallen.
  [[nodiscard]] std::int64_t first_fall() const { return history().first_fall; }
  [[nodiscard]] std::int64_t last_fall() const { return history().last_fall; }
  /// The first high, the last, and an even sample of those between.
  [[nodiscard]] std::vector<High> highs() const;

 private:
  static constexpr std::size_t kMostHighs = 64;

  struct History {
    High latest{};
    std::int64_t first_fall = 0;
    std::int64_t last_fall = 0;
    std::int64_t growths = 0;
    std::int64_t recoveries = 0;
    std::int64_t stride = 1; ///< `earlier` keeps one high in so many.
    std::vector<High> earlier{};
  };

  [[nodiscard]] const History& history() const;
  History& own_history();

  // Every charge reads the first two and few need the rest, which is kept apart for the cache's sake.
  std::int64_t most_ = 0;
  std::int64_t lowest_ = INT64_MAX; ///< Since the latest high, if it has fallen.
  std::shared_ptr<History> history_;
};

} // namespace headroom
