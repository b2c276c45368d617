#include "event_batch.hpp"

#include <zstd.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t kMostEvents = 1 << 12;
constexpr std::size_t kMostListEntries = 1 << 20;
constexpr int kFastestLevel = 1;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw trace::Error(std::string("zstd failed: ") + ZSTD_getErrorName(result));
  return result;
}

} // namespace

void EventBatch::add(const Event& event, std::span<const Notifications::WildcardMatch> wildcard_matches) {
  for (const Notifications::WildcardMatch& choice : wildcard_matches)
    wildcard_matches_.emplace_back(events_.size(), choice);
  if (lists_.size() + event.list.size() > lists_.capacity()) {
    std::vector<std::int64_t> larger;
    larger.reserve(2 * (lists_.size() + event.list.size()));
    larger.assign(lists_.begin(), lists_.end());
    for (Event& earlier : events_)
      if (!earlier.list.empty())
        earlier.list = {larger.data() + (earlier.list.data() - lists_.data()), earlier.list.size()};
    lists_.swap(larger);
  }
  events_.emplace_back(event).list = {lists_.data() + lists_.size(), event.list.size()};
  if (!event.list.empty()) lists_.insert(lists_.end(), event.list.begin(), event.list.end());
}

void EventBatch::clear() {
  events_.clear();
  events_.reserve(kMostEvents);
  lists_.clear();
  wildcard_matches_.clear();
}

bool EventBatch::is_full() const { return events_.size() >= kMostEvents || lists_.size() >= kMostListEntries; }

void EventHistory::append(const EventBatch& batch) {
  plain_.bytes.clear();
  plain_.number(batch.wildcard_matches_.size());
  for (const auto& [place, choice] : batch.wildcard_matches_)
    for (const std::uint64_t value : {place, std::uint64_t(choice.rank), choice.wildcard, std::uint64_t(choice.source)})
      plain_.number(value);
  for (const Event& event : batch.events_) encoder_.encode(event, plain_);

  std::string packed(ZSTD_compressBound(plain_.bytes.size()), '\0');
  const std::size_t size =
      checked(ZSTD_compress(packed.data(), packed.size(), plain_.bytes.data(), plain_.bytes.size(), kFastestLevel));
  bytes_ += packed_.emplace_back(packed, 0, size).size();
}

void EventHistory::replay(const std::function<bool(const EventBatch&)>& visit) const {
  trace::EventDecoder decoder(ranks_);
  EventBatch batch;
  std::string plain;
  for (const std::string& packed : packed_) {
    plain.resize(ZSTD_getFrameContentSize(packed.data(), packed.size()));
    checked(ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size()));
    trace::Input input(plain);
    batch.clear();
    batch.wildcard_matches_.resize(input.number());
    for (auto& [place, choice] : batch.wildcard_matches_) {
      place = input.number();
      choice = {static_cast<Rank>(input.number()), input.number(), static_cast<Rank>(input.number())};
    }
    while (!input.empty()) {
      if (const std::uint64_t tag = input.number(); tag == static_cast<std::uint64_t>(trace::Tag::CallName))
        decoder.read_call_name(input);
      else
        batch.add(decoder.decode(tag, input), {});
    }
    if (!visit(batch)) return;
  }
}

} // namespace headroom
