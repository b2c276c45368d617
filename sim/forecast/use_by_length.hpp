// The most that each call stack held of each resource, in runs of several lengths under one profile.
#pragma once

#include "call_counts.hpp"
#include "extrapolation.hpp"
#include "sim/core/diagnosis/run_evidence.hpp"
#include "sim/core/ledger/ledger.hpp"

namespace headroom::forecast {

struct HolderKey {
  int owner = 0;
  StackId stack = 0;
  Role role = Role::Program;

  auto operator<=>(const HolderKey&) const = default;
};

HolderKey key_of(const Holding& holding, const ResourceAccount& account, int owner, StacksBySite& stacks);

struct HolderUse {
  HolderKey key;
  std::int64_t most = 0;
  std::int64_t at_end = 0;
};

class UseByLength {
 public:
  /// In place of a resource: the requests that are never completed, whatever they cost.
  static constexpr std::string_view kDroppedRequests = "dropped requests";

  /// Runs come in order of length.
  void add(std::int64_t steps, const AccountList& accounts, RunEvidence& run, StacksBySite& stacks);

  /// A point for each of the last runs.
  [[nodiscard]] std::vector<Point> of(std::string_view resource, const HolderKey& key,
                                      std::int64_t HolderUse::*measure = &HolderUse::most) const;
  [[nodiscard]] std::size_t runs() const { return runs_.size(); }

 private:
  struct Run {
    std::int64_t steps = 0;
    std::map<std::string, std::vector<HolderUse>, std::less<>> by_resource{}; ///< Sorted by key.
  };

  std::vector<Run> runs_;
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
