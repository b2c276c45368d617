// What one holder has at any rank count, on the target's nodes.
#pragma once

#include "models/api/ledger.hpp"
#include "rank_fit.hpp"

namespace headroom::forecast {

/// Who draws on one supply of a resource at the target.
struct Sharing {
  Scope scope = Scope::Rank;
  int per_node = 1;
  int supplies_per_node = 1;    ///< Its NICs, times their engines.
  bool is_first_supply = false; ///< What only the first node has may come from just a few ranks.
};

class HolderLaw {
 public:
  struct OnNodes {
    int per_node = 0;
    const RankFit* fit = nullptr;
  };

  /// One fit on the target's own nodes, or three on smaller ones. One on smaller nodes holds for each of their ranks.
  HolderLaw(std::vector<OnNodes> fits, Sharing sharing, Variation variation)
      : fits_(std::move(fits)), sharing_(sharing), variation_(variation) {}

  [[nodiscard]] Range at(int ranks) const;
  [[nodiscard]] RankFit::Quality quality() const;
  [[nodiscard]] const RankFit& main_fit() const { return *fits_.back().fit; }

 private:
  [[nodiscard]] double sharers(int ranks) const;
  [[nodiscard]] Range if_simultaneous(int ranks) const;
  [[nodiscard]] Range roughly_at(int ranks) const;

  std::vector<OnNodes> fits_;
  Sharing sharing_;
  Variation variation_;
};

} // namespace headroom::forecast
