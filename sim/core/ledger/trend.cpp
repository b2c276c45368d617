#include "trend.hpp"

#include <algorithm>
#include <utility>

namespace headroom {
namespace {

Trend::High merged(const Trend::High& dropped, const Trend::High& kept) {
  return {kept.calls, kept.amount, std::min(dropped.floor, kept.floor), std::max(dropped.pause, kept.pause)};
}

} // namespace

const Trend::History& Trend::history() const {
  static const History none;
  return history_ ? *history_ : none;
}

Trend::History& Trend::own_history() {
  if (history_.use_count() != 1) history_ = std::make_shared<History>(history());
  return *history_;
}

void Trend::fall(std::int64_t calls, std::int64_t amount) {
  History& past = own_history();
  if (past.first_fall == 0) past.first_fall = calls;
  past.last_fall = calls;
  lowest_ = amount;
}

void Trend::rise(std::int64_t calls, std::int64_t amount) {
  History& past = own_history();
  most_ = amount;
  // What several ranks or pages add within one call is one growth.
  if (past.growths > 0 && calls <= past.latest.calls) {
    past.latest.amount = amount;
    return;
  }
  High next{calls, amount, std::exchange(lowest_, INT64_MAX), past.growths > 0 ? calls - past.latest.calls : 0};
  if (next.floor != INT64_MAX) ++past.recoveries;
  if (past.growths > 0 && (past.growths - 1) % past.stride == 0)
    past.earlier.push_back(past.latest);
  else
    next = merged(past.latest, next);
  past.latest = next;
  ++past.growths;
  if (past.earlier.size() <= kMostHighs) return;
  for (std::size_t kept = 1; 2 * kept < past.earlier.size(); ++kept)
    past.earlier[kept] = merged(past.earlier[2 * kept - 1], past.earlier[2 * kept]);
  past.earlier.resize(kMostHighs / 2 + 1);
  past.stride *= 2;
}

std::vector<Trend::High> Trend::highs() const {
  const History& past = history();
  std::vector<High> all = past.earlier;
  if (past.growths > 0) all.push_back(past.latest);
  return all;
}

} // namespace headroom
