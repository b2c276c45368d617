#include "ordering.hpp"

#include "sim/core/mpi/messaging.hpp"

namespace headroom {
namespace {

constexpr Position kLastPosition = INT32_MAX - (1 << 26); // One call may end many requests.
constexpr double kTypicalBsendOverhead = 96;              // Only to tell which of two moments is the fuller.

} // namespace

Ordering::Ordering(const Activities& activities)
    : activities_(activities), knowledge_(static_cast<int>(activities.ranks.size())),
      crossings_(static_cast<int>(activities.ranks.size())), ranks_(activities.ranks.size()) {}

Position Ordering::advance(Rank rank) {
  const Position now = knowledge_.advance(rank);
  is_too_large_ = is_too_large_ || now > kLastPosition;
  return now;
}

Flow* Ordering::flow_of(Rank source, Rank destination, const Origin& origin) {
  const std::uint32_t site = origin.site != 0 ? origin.site : ~std::uint32_t{origin.call->index};
  Flow*& flow = own(source).flows[static_cast<std::uint64_t>(destination) << 32 | site];
  if (flow != nullptr) return flow;
  flow = &flows_.emplace_back(source, destination, origin);
  if (origin.call->form == Form::Buffered) own(source).buffered_flows.push_back(flow);
  is_too_large_ = is_too_large_ || flows_.size() > kMostFlows;
  return flow;
}

void Ordering::wait_for(Rank rank, Position at, const Stamp& other) {
  knowledge_.learn(rank, other);
  crossings_.add_wait(rank, at, other);
}

void Ordering::add_early(Rank receiver, Position known, Position posted, std::int64_t bytes) {
  if (known >= posted) return;
  own(receiver).early_messages.add(known, posted - 1, 1);
  if (bytes > 0) own(receiver).early_bytes.add(known, posted - 1, bytes);
}

void Ordering::on_send(const QueuedMessage& message, const ObjectRecord& request) {
  OfMessage& sent = messages_[message.id] = {};
  OfRequest& of_request = requests_[request.id] = {};
  if (message.source == message.destination) return;
  Flow& flow = *flow_of(message.source, message.destination, message.origin);
  sent = {&flow, knowledge_.stamp(message.source), knowledge_.of(message.destination, message.source)};
  flow.send(sent.known, message.bytes, message.rendezvous, activities_[message.source].calls);
  OfRank& sender = own(message.source);
  goes_on_after_polls_ = goes_on_after_polls_ || sender.has_fruitless_poll;
  if (message.origin.call->form == Form::Buffered) return note_buffered_sends(message.source);

  of_request.flow = &flow;
  flow.most_unwaited = std::max(flow.most_unwaited, std::min(flow.lead, flow.sent - flow.waited));
  flow.most_open = std::max(flow.most_open, flow.sent - flow.waited - flow.freed);
  sender.most_open_sends = std::max(sender.most_open_sends, ++sender.open_sends);
}

void Ordering::note_buffered_sends(Rank rank) {
  OfRank& sender = own(rank);
  BufferedPeak now{sender.attached};
  for (Flow* flow : sender.buffered_flows) {
    const std::int64_t messages =
        std::min(flow->unreceived_at(knowledge_.of(flow->destination, rank)), flow->sent - flow->detached);
    if (messages <= 0) continue;
    now.parts.push_back({flow, messages});
    now.fullness += static_cast<double>(messages) * (static_cast<double>(flow->mean_bytes()) + kTypicalBsendOverhead);
  }
  now.fullness /= static_cast<double>(std::max<std::int64_t>(now.buffer.size, 1));
  if (now.fullness > sender.buffered_peak.fullness) sender.buffered_peak = std::move(now);
}

void Ordering::on_post(const ObjectRecord& receive) {
  has_choices_ = has_choices_ || receive.wildcard != 0;
  advance(receive.rank);
  requests_[receive.id] = {nullptr, knowledge_.stamp(receive.rank)};
}

void Ordering::on_match(const QueuedMessage& message, const ObjectRecord& receive) {
  OfMessage sent = std::move(messages_[message.id]);
  Stamp posted = std::exchange(requests_[receive.id], {sent.flow, std::move(sent.sent)}).awaited;
  if (sent.flow == nullptr) return;
  add_early(receive.rank, sent.known, posted.at, message.rendezvous ? 0 : message.bytes);
  if (!message.rendezvous || !message.sending) return;
  if (message.in_attached_buffer)
    own(message.source).buffered_receivers[receive.rank] = std::move(posted);
  else
    requests_[message.request].awaited = std::move(posted);
}

void Ordering::on_probe(const QueuedMessage& message) {
  const OfMessage& sent = messages_[message.id];
  if (sent.flow != nullptr) wait_for(message.destination, advance(message.destination), sent.sent);
}

void Ordering::on_finish(const ObjectRecord& request) {
  if (request.direction == Direction::None || request.peer == kNoPeer) return;
  OfRequest& finished = requests_[request.id];
  Flow* const flow = std::exchange(finished.flow, nullptr);
  const Stamp awaited = std::exchange(finished.awaited, {});
  if (flow == nullptr) return;
  if (request.direction == Direction::Send) {
    ++flow->waited;
    --own(request.rank).open_sends;
  }
  if (awaited.rank == kNoPeer) return;
  const Position at = advance(request.rank);
  if (request.direction == Direction::Receive) flow->receive(at, activities_[request.rank].calls);
  wait_for(request.rank, at, awaited);
  own(request.rank).has_fruitless_poll = false;
}

void Ordering::on_complete(const Event& event, const Ownership& objects) {
  const Call& call = *event.call;
  if (call.timing == Timing::Polling || call.form == Form::Any || (call.probes() && view::is_wildcard(event))) {
    has_choices_ = true;
    own(event.rank).has_fruitless_poll = event.failed;
  }
  if (event.failed) return;
  switch (call.action) {
    case Action::AttachBuffer: own(event.rank).attached = view::AttachedBuffer::of(event); break;
    case Action::DetachBuffer: detach_buffer(event.rank); break;
    case Action::OpenEpoch:
    case Action::CloseEpoch:
    case Action::EndExposure: own(event.rank).epoch_calls.extend_to(activities_[event.rank].calls); break;
    case Action::Free:
      if (const ObjectRecord* freed = objects.find(event.rank, event.handle);
          freed != nullptr && freed->direction == Direction::Send && !freed->persistent && freed->peer != kNoPeer)
        if (Flow* flow = requests_[freed->id].flow) ++flow->freed;
      break;
    default: break;
  }
}

void Ordering::detach_buffer(Rank rank) {
  OfRank& sender = own(rank);
  const Position at = advance(rank);
  for (const auto& [receiver, posted] : sender.buffered_receivers) wait_for(rank, at, posted);
  sender.buffered_receivers.clear();
  for (Flow* flow : sender.buffered_flows) flow->detached = flow->sent;
  sender.attached = {};
}

} // namespace headroom
