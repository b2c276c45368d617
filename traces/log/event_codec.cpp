#include "event_codec.hpp"

#include "traces/capture/calls.hpp"

#include <algorithm>
#include <bit>

namespace headroom::trace {
namespace {

constexpr std::size_t kLongestList = 1 << 23;

enum Field : std::uint8_t { kDestination = 4, kSource = 8, kRoot = 12, kListLength = 13 };
constexpr unsigned kComplete = 1;
constexpr unsigned kFailed = 2;
constexpr unsigned kFlag = 4;
constexpr unsigned kHandled = 8;

/// The format's order. A root has a field of its own: unlike a peer, it is the same on all ranks.
template <class AnEvent, class Visit> void for_each_field(AnEvent& event, Visit visit) {
  const Field peer = event.call->action == Action::Collective ? kRoot : kDestination;
  visit(0, event.site, 0);
  visit(1, event.on, 0);
  visit(2, event.request, 0);
  visit(3, event.variable, 0);
  visit(peer, event.send.peer, 1);
  visit(5, event.send.tag, 0);
  visit(6, event.send.count, 0);
  visit(7, event.send.element_size, 0);
  visit(kSource, event.receive.peer, 1);
  visit(9, event.receive.tag, 0);
  visit(10, event.receive.count, 0);
  visit(11, event.receive.element_size, 0);
  visit(14, event.handle, 0);
  visit(15, event.send.datatype, 0);
  visit(16, event.receive.datatype, 0);
  visit(17, event.send.blocks, 0);
  visit(18, event.receive.blocks, 0);
  visit(19, event.color, 0);
  visit(20, event.key, 0);
  visit(21, event.size, 0);
  visit(22, event.address, 0);
  visit(23, event.thread, 0);
}

std::vector<History> histories_of(int ranks) {
  std::vector<History> histories;
  histories.reserve(static_cast<std::size_t>(ranks));
  for (Rank rank = 0; rank < ranks; ++rank) histories.emplace_back(rank);
  return histories;
}

} // namespace

History::History(Rank rank) { recent[kDestination] = recent[kSource] = static_cast<std::uint64_t>(rank); }

const Call* call_named(std::string_view name) {
  const auto* const found = std::ranges::find(calls::kAll, name, &Call::name);
  return found == calls::kAll.end() ? nullptr : *found;
}

EventEncoder::EventEncoder(int ranks) : histories_(histories_of(ranks)), tags_(calls::kAll.size()) {}

void EventEncoder::encode(const Event& event, Output& output) {
  std::uint64_t& tag = tags_[event.call->index];
  if (tag == 0) {
    tag = next_tag_++;
    output.tag(Tag::CallName);
    output.text(event.call->name);
  }
  const bool complete = event.phase == Phase::Complete;
  output.number(tag);
  output.integer(event.rank - rank_);
  output.number((complete ? kComplete : 0) | (event.failed ? kFailed : 0) | (event.flag ? kFlag : 0) |
                (event.handled ? kHandled : 0));
  rank_ = event.rank;

  Fields fields{};
  for_each_field(event, [&](std::size_t i, auto value, unsigned bias) { fields[i] = std::uint64_t(value) + bias; });
  fields[kListLength] = event.list.size();
  History& history = histories_[static_cast<std::size_t>(event.rank)];
  if (!complete) history.last = {};
  std::uint32_t mask = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) mask |= static_cast<std::uint32_t>(fields[i] != history.last[i]) << i;
  output.number(mask);
  for (; mask != 0; mask &= mask - 1) {
    const auto i = static_cast<std::size_t>(std::countr_zero(mask));
    output.integer(static_cast<std::int64_t>(fields[i] - history.recent[i]));
    history.last[i] = history.recent[i] = fields[i];
  }
  std::uint64_t previous = 0;
  for (const std::int64_t entry : event.list) {
    output.integer(static_cast<std::int64_t>(static_cast<std::uint64_t>(entry) - previous));
    previous = static_cast<std::uint64_t>(entry);
  }
}

EventDecoder::EventDecoder(int ranks) : histories_(histories_of(ranks)) {}

void EventDecoder::read_call_name(Input& input) {
  const std::string name = input.text();
  const Call* call = call_named(name);
  if (call == nullptr) throw Error("it has the call '" + name.substr(0, 80) + "', which this release does not know");
  if (std::ranges::count(calls_, call) > 0) throw Error(name + " is named twice");
  calls_.push_back(call);
}

Event& EventDecoder::decode(std::uint64_t tag, Input& input) {
  const std::uint64_t call = tag - static_cast<std::uint64_t>(Tag::FirstCall);
  if (call >= calls_.size()) throw Error("a record has the unknown tag " + std::to_string(tag));
  const std::uint64_t rank = static_cast<std::uint64_t>(rank_) + static_cast<std::uint64_t>(input.integer());
  if (rank >= histories_.size()) throw Error("an event is of a rank that the job did not have");
  const std::uint64_t flags = input.number();
  std::uint64_t mask = input.number();
  if (flags >= std::uint64_t{2} * kHandled || mask >> Fields{}.size() != 0) throw Error("an event has unknown fields");

  History& history = histories_[rank];
  if ((flags & kComplete) == 0) history.last = {};
  for (; mask != 0; mask &= mask - 1) {
    const auto i = static_cast<std::size_t>(std::countr_zero(mask));
    history.last[i] = history.recent[i] += static_cast<std::uint64_t>(input.integer());
  }
  list_.resize(input.fitting(history.last[kListLength], kLongestList));
  std::uint64_t entry = 0;
  for (std::int64_t& value : list_)
    value = static_cast<std::int64_t>(entry += static_cast<std::uint64_t>(input.integer()));

  event_.call = calls_[call];
  event_.phase = (flags & kComplete) != 0 ? Phase::Complete : Phase::Enter;
  event_.failed = (flags & kFailed) != 0;
  event_.flag = (flags & kFlag) != 0;
  event_.handled = (flags & kHandled) != 0;
  event_.rank = rank_ = static_cast<Rank>(rank);
  event_.list = list_;
  for_each_field(event_, [&]<class T>(std::size_t i, T& value, unsigned bias) { value = T(history.last[i] - bias); });
  return event_;
}

} // namespace headroom::trace
