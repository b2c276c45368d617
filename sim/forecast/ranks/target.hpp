// The job that is forecast.
#pragma once

#include "sim/core/node_shape.hpp"

#include <algorithm>
#include <vector>

namespace headroom::forecast {

inline constexpr int kCountsTriedOneByOne = 1 << 16;

/// The rank counts that a program accepts.
struct CountFamily {
  enum class Type : std::uint8_t { Multiples, Squares, PowersOfTwo, Cubes };

  Type type = Type::Multiples;
  int factor = 1;

  /// The widest that has all the counts at which the program ran, and none at which it failed by itself.
  static CountFamily of(const std::vector<int>& accepted, const std::vector<int>& refused);
  /// Its lowest count from `least` on.
  [[nodiscard]] int next(int least) const;
};

struct RankTarget {
  int ranks = 0;
  int per_node = 0;
  NodeShape node{};
  std::optional<std::int64_t> steps{};

  [[nodiscard]] bool has_network() const { return ranks > per_node; }

  /// The ranks per node at which a recording is judged. A few dozen ranks do not fill several large nodes, so they are
  /// spread over small ones, in three ways that tell what a node has once from what each of its ranks or pairs adds.
  [[nodiscard]] std::vector<int> placements(int largest_small_node) const {
    if (!has_network() || per_node <= largest_small_node) return {per_node};
    return {largest_small_node / 4, largest_small_node / 2, largest_small_node};
  }
};

} // namespace headroom::forecast
