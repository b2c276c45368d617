#include "trend.hpp"

#include <utility>

namespace headroom {
namespace {

Trend::High merged(const Trend::High& dropped, const Trend::High& kept) {
  return {kept.calls, kept.amount, std::min(dropped.floor, kept.floor), std::max(dropped.pause, kept.pause)};
}

} // namespace

void Trend::rise(std::int64_t calls, std::int64_t amount) {
  // What several ranks or pages add within one call is one growth.
  if (growths_ > 0 && calls <= latest_.calls) {
    latest_.amount = amount;
    return;
  }
  High next{calls, amount, std::exchange(lowest_, INT64_MAX), growths_ > 0 ? calls - latest_.calls : 0};
  if (next.floor != INT64_MAX) ++recoveries_;
  if (growths_ > 0 && (growths_ - 1) % stride_ == 0)
    earlier_.push_back(latest_);
  else
    next = merged(latest_, next);
  latest_ = next;
  ++growths_;
  if (earlier_.size() <= kMostHighs) return;
  for (std::size_t kept = 1; 2 * kept < earlier_.size(); ++kept)
    earlier_[kept] = merged(earlier_[2 * kept - 1], earlier_[2 * kept]);
  earlier_.resize(kMostHighs / 2 + 1);
  stride_ *= 2;
}

std::vector<Trend::High> Trend::highs() const {
  std::vector<High> all = earlier_;
  if (growths_ > 0) all.push_back(latest_);
  return all;
}

} // namespace headroom
