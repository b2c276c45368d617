// A profile's rule for one collective, such as "nothing if bytes = 0; serial binomial if ranks < 8; all".
//
//   rule       clause; clause; ...          The first clause whose condition holds applies.
//   clause     [option ...] algorithm [ahead N] [if condition]
//   condition  comparisons, joined by `and` and `or`; `and` binds tighter
//   comparison quantity, one of < <= = >= >, and a whole number
#pragma once

#include "models/api/call.hpp"
#include "models/common/algorithm_steps.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headroom {

/// What a condition can ask. All members of a call agree on each, so they pick the same algorithm.
enum class RuleQuantity : std::uint8_t {
  Bytes, ///< `algorithm_bytes`.
  Ranks,
  ExtraRanks,      ///< Those beyond the largest power of two.
  ElementsPerRank, ///< A reduction's count over that power of two, rounded down.
  EmptyBlocks,     ///< Counts of 0 in MPI_Allgatherv and MPI_Reduce_scatter.
  SharedCalls,     ///< The calls that have used this collective's shared buffer, this one included.
};

struct RuleFacts {
  std::array<std::int64_t, static_cast<std::size_t>(RuleQuantity::SharedCalls) + 1> values{};

  std::int64_t& operator[](RuleQuantity quantity) { return values[static_cast<std::size_t>(quantity)]; }
  std::int64_t operator[](RuleQuantity quantity) const { return values[static_cast<std::size_t>(quantity)]; }
};

/// The collective that a rule is for, which decides the algorithms and quantities that it may name.
struct RuleSubject {
  std::string_view key;
  Form form = Form::Barrier;
  bool has_counts = false; ///< It takes a count for each peer.
};

class AlgorithmRule {
 public:
  struct Comparison {
    RuleQuantity quantity = RuleQuantity::Bytes;
    std::int64_t least = 0;
    std::int64_t most = INT64_MAX;
  };
  /// An `or` makes one of these for each side.
  struct Clause {
    NamedAlgorithm algorithm{};
    std::vector<Comparison> all_of{};
  };

  AlgorithmRule() = default;
  /// Throws std::invalid_argument, with the key and the cause.
  AlgorithmRule(const RuleSubject& subject, std::string_view text);

  /// Null if no clause covers the case.
  [[nodiscard]] const NamedAlgorithm* choose(const RuleFacts& facts) const;

 private:
  std::vector<Clause> clauses_;
};

/// In lower case and with `_` for `-`. Each run of < = > is a word, and so is each ; and comma.
std::vector<std::string> rule_words(std::string_view text);

} // namespace headroom
