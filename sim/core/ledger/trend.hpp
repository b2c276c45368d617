// How an amount has risen and fallen over a rank's calls, in bounded space.
#pragma once

#include <algorithm>
#include <cstdint>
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
  void fall(std::int64_t calls, std::int64_t amount) {
    if (first_fall_ == 0) first_fall_ = calls;
    last_fall_ = calls;
    lowest_ = std::min(lowest_, amount);
  }

  [[nodiscard]] std::int64_t most() const { return latest_.amount; }
  /// The calls that have set a new high.
  [[nodiscard]] std::int64_t growths() const { return growths_; }
  /// The new highs that came after a fall.
  [[nodiscard]] std::int64_t recoveries() const { return recoveries_; }
  [[nodiscard]] std::int64_t first_growth() const { return earlier_.empty() ? latest_.calls : earlier_.front().calls; }
  [[nodiscard]] std::int64_t last_growth() const { return latest_.calls; }
  /// 0 if it has never fallen.
  [[nodiscard]] std::int64_t first_fall() const { return first_fall_; }
  [[nodiscard]] std::int64_t last_fall() const { return last_fall_; }
  [[nodiscard]] bool falls_while_growing() const { return recoveries_ > 0; }
  /// The first high, the last, and an even sample of those between.
  [[nodiscard]] std::vector<High> highs() const;

 private:
  static constexpr std::size_t kMostHighs = 64;

  High latest_{};
  std::int64_t lowest_ = INT64_MAX; ///< Since the latest high, if it has fallen.
  std::int64_t first_fall_ = 0;
  std::int64_t last_fall_ = 0;
  std::int64_t growths_ = 0;
  std::int64_t recoveries_ = 0;
  std::int64_t stride_ = 1; ///< `earlier_` keeps one high in so many.
  std::vector<High> earlier_;
};

} // namespace headroom
