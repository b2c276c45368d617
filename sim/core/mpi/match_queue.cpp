#include "match_queue.hpp"

#include <boost/multi_index/global_fun.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index_container.hpp>

#include <algorithm>
#include <tuple>

namespace headroom {
namespace matching {

constexpr std::size_t kMostScanned = 32;

using Entry = MatchQueue::Entry;
using EnvelopeKey = std::tuple<std::uint64_t, Rank, std::int32_t, std::uint64_t>;
using AgeKey = std::pair<std::uint64_t, std::uint64_t>;

EnvelopeKey by_envelope(const Entry& entry) {
  return {entry.envelope.context, entry.envelope.source, entry.envelope.tag, entry.sequence};
}
AgeKey by_age(const Entry& entry) { return {entry.envelope.context, entry.sequence}; }

bool is_wild(const Envelope& envelope) { return envelope.source == kAnySource || envelope.tag == kAnyTag; }

bool accepts(const Envelope& receive, const Envelope& message) {
  return receive.context == message.context && (receive.source == kAnySource || receive.source == message.source) &&
         (receive.tag == kAnyTag || receive.tag == message.tag);
}

namespace index = boost::multi_index;
template <class Key, Key (*KeyOf)(const Entry&)>
using OrderedBy = index::ordered_unique<index::global_fun<const Entry&, Key, KeyOf>>;

} // namespace matching

using namespace matching;

struct MatchQueue::Index {
  boost::multi_index_container<Entry, index::indexed_by<OrderedBy<EnvelopeKey, by_envelope>, OrderedBy<AgeKey, by_age>>>
      entries;
  std::size_t wildcards = 0;

  [[nodiscard]] std::optional<Entry> oldest_with(const Envelope& envelope) const {
    const auto found = entries.lower_bound(by_envelope({envelope}));
    if (found == entries.end() || by_envelope({found->envelope}) != by_envelope({envelope})) return std::nullopt;
    return *found;
  }
};

MatchQueue::MatchQueue() = default;
MatchQueue::MatchQueue(MatchQueue&&) noexcept = default;
MatchQueue::~MatchQueue() = default;

void MatchQueue::insert(const Entry& entry) {
  auto position = short_queue_.end();
  while (position != short_queue_.begin() && position[-1].sequence > entry.sequence) --position;
  short_queue_.insert(position, entry);
  if (!index_ && short_queue_.size() <= kMostScanned) return;
  if (!index_) index_ = std::make_unique<Index>();
  for (const Entry& each : short_queue_) {
    index_->entries.insert(each);
    if (is_wild(each.envelope)) ++index_->wildcards;
  }
  short_queue_.clear();
}

void MatchQueue::erase(const Envelope& envelope, std::uint64_t sequence) {
  if (!index_) {
    if (const auto found = std::ranges::find(short_queue_, sequence, &Entry::sequence); found != short_queue_.end())
      short_queue_.erase(found);
    return;
  }
  if (index_->entries.erase(by_envelope({envelope, sequence})) != 0 && is_wild(envelope)) --index_->wildcards;
  if (index_->entries.empty()) index_.reset();
}

std::optional<Entry> MatchQueue::oldest_accepted_by(const Envelope& receive) const {
  for (const Entry& entry : short_queue_)
    if (accepts(receive, entry.envelope)) return entry;
  if (!index_) return std::nullopt;
  if (!is_wild(receive)) return index_->oldest_with(receive);
  const auto& aged = index_->entries.get<1>();
  for (auto entry = aged.lower_bound(AgeKey{receive.context, 0});
       entry != aged.end() && entry->envelope.context == receive.context; ++entry)
    if (accepts(receive, entry->envelope)) return *entry;
  return std::nullopt;
}

std::optional<Entry> MatchQueue::oldest_accepting(const Envelope& message) const {
  for (const Entry& entry : short_queue_)
    if (accepts(entry.envelope, message)) return entry;
  if (!index_) return std::nullopt;
  std::optional<Entry> oldest = index_->oldest_with(message);
  if (index_->wildcards == 0) return oldest;
  const auto [context, source, tag] = message;
  for (const Envelope& wild :
       {Envelope{context, kAnySource, tag}, {context, source, kAnyTag}, {context, kAnySource, kAnyTag}})
    if (const auto found = index_->oldest_with(wild); found && (!oldest || found->sequence < oldest->sequence))
      oldest = found;
  return oldest;
}

} // namespace headroom
