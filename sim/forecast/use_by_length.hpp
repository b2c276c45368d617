// The most that each call stack held of each resource, in runs of several lengths under one profile.
#pragma once

#include "call_counts.hpp"
#include "extrapolation.hpp"
#include "sim/core/diagnosis/run_evidence.hpp"
#include "sim/core/ledger/ledger.hpp"

namespace headroom::forecast {

inline StackId stack_of(const Holding& holding, const ResourceAccount& account, StacksBySite& stacks) {
  return stacks.of(holding.claim.origin, account.resource().level ? StackDetail::Addresses : StackDetail::Lines);
}

class UseByLength {
 public:
  /// In place of a resource: the requests that are never completed, whatever they cost.
  static constexpr std::string_view kDroppedRequests = "dropped requests";

  /// Runs come in order of length.
  void add(std::int64_t steps, const AccountList& accounts, RunEvidence& run, StacksBySite& stacks);

  /// For each run, on the owner where the stack held most.
  [[nodiscard]] std::vector<Point> of(std::string_view resource, StackId stack, Role role) const;
  [[nodiscard]] std::size_t runs() const { return runs_.size(); }

 private:
  using Holder = std::pair<StackId, Role>;
  using Holders = std::map<Holder, std::int64_t>;

  std::vector<std::pair<std::int64_t, std::map<std::string, Holders, std::less<>>>> runs_;
};

/// What the last lengths say of a holder.
enum class LengthEffect : std::uint8_t {
  None,
  Ended,  ///< It held more in the last run but one than before, and no more in the last.
  Weak,   ///< It held more in the last run, but less than a steady pace would give, or for the first time.
  Steady, ///< It has kept its pace, or quickened it.
};

LengthEffect effect_of_length(std::span<const Point> by_length);

} // namespace headroom::forecast
