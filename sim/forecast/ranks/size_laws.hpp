// How the size of each call's data follows the rank count, and what the models say of a recording with those sizes.
#pragma once

#include "rank_fit.hpp"
#include "sim/forecast/call_counts.hpp"
#include "sim/replay/replay.hpp"
#include "target.hpp"

namespace headroom::forecast {

class SizeLaws {
 public:
  /// Which end of its range each size is given.
  using Bound = double Range::*;

  /// Reads a recording, and gives whether the program splits its ranks by node.
  bool add(const Recording& recording, int ranks, StackTable& stacks);

  /// The MPI calls of all ranks, for the price of a run.
  [[nodiscard]] double calls_at(int ranks, FitCache& fits) const;
  [[nodiscard]] bool do_messages_grow(int ranks, FitCache& fits) const;
  /// The counts below `end` at which a message that follows a grid is larger than at any before.
  [[nodiscard]] std::vector<int> record_counts(int end, const CountFamily& counts, FitCache& fits) const;
  /// Whether some collective call may move 2^31 bytes in all, if its communicator grows with the job.
  [[nodiscard]] bool do_collectives_pass_int32(int ranks, FitCache& fits) const;

  /// The widest recording, with its messages as large as they are on so many ranks.
  [[nodiscard]] std::unique_ptr<trace::Sequence> with_messages_of(int ranks, Bound bound, StackTable& stacks,
                                                                  FitCache& fits) const;
  /// The same with its collective calls as large in all.
  [[nodiscard]] std::unique_ptr<trace::Sequence> with_collectives_of(int ranks, StackTable& stacks,
                                                                     FitCache& fits) const;
  [[nodiscard]] int widest_ranks() const { return calls_.rbegin()->first; }

 private:
  using ByRanks = std::map<int, std::int64_t>;
  using Factors = std::map<StackId, double>;

  [[nodiscard]] Factors factors(const std::map<StackId, ByRanks>& sizes, int ranks, Bound bound, double least,
                                FitCache& fits) const;

  std::map<StackId, ByRanks> messages_;    ///< The bytes of the largest.
  std::map<StackId, ByRanks> collectives_; ///< The bytes of all blocks.
  ByRanks calls_;
  Recording widest_;
};

} // namespace headroom::forecast
