#include "messaging.hpp"

#include "models/api/views.hpp"
#include "sim/core/order/ordering.hpp"
#include "sim/core/support/invariant.hpp"

namespace headroom {
namespace {

Envelope envelope_of(const ObjectRecord& receive) {
  return {matching_context(receive.membership.context->serial, receive.channel), receive.peer, receive.tag};
}

void describe(ObjectRecord& request, Direction direction, const Event& event) {
  const Transfer& transfer = direction == Direction::Send ? event.send : event.receive;
  request.channel = view::Partitions::of(event).channel;
  request.direction = direction;
  request.peer = in_world(request, transfer.peer);
  request.tag = transfer.tag;
  request.size = transfer.bytes();
}

} // namespace

Messaging::Messaging(const Machine& machine, const ModelSet& models, Ownership& objects, Notifications& notifications,
                     const std::unique_ptr<Ordering>& order)
    : machine_(machine), models_(models), objects_(objects), notifications_(notifications), order_(order),
      queues_(models, machine.ranks()), flow_(machine, models, *this, objects, notifications),
      mailboxes_(machine.node_of.size()) {}

void Messaging::send(ObjectRecord& request, const Event& event) {
  describe(request, Direction::Send, event);
  if (request.peer == kNoPeer) {
    request.sent_at_once = true;
    notifications_.sent.emplace_back();
    objects_.announce(request);
    return;
  }
  QueuedMessage& message = new_message(request, event);
  const SendQueues::Room room = message.rendezvous ? SendQueues::Room::Free : queues_.add(message);
  message.delayed = message.finds_queue_full = room == SendQueues::Room::Full;
  being_sent_ = &message;
  models_.send(message);
  being_sent_ = nullptr;
  if (message.rendezvous && std::exchange(message.delayed, false)) queues_.withdraw(message);
  request.sent_at_once = !message.rendezvous && room == SendQueues::Room::Free;
  if (!notifications_.refused) objects_.announce(request);
  if (notifications_.refused) {
    take_back(message);
    return;
  }
  if (order_) order_->on_send(message, request);
  notifications_.sent.push_back({message, message.sequence});
  if (message.rendezvous || message.delayed) await_receive(message, request);
  if (!models_.has_flow_limits() || !flow_.stalls_send(message, request)) arrive(message);
}

/// A buffered send returns at once, and its message waits in the attached buffer.
void Messaging::await_receive(QueuedMessage& message, ObjectRecord& request) {
  const Form mode = message.origin.call->form;
  message.held = message.rendezvous && mode != Form::Synchronous;
  held_ += message.held ? 1 : 0;
  has_ever_held_ = has_ever_held_ || message.held;
  if (mode == Form::Buffered) {
    message.in_attached_buffer = true;
    ++mailbox(message.source).buffered_sends;
    return;
  }
  mark_pending(request);
  request.message = message.id;
  message.request = request.id;
}

QueuedMessage& Messaging::unused_message() {
  if (unused_.empty()) {
    unused_.push_back(static_cast<MessageId>(messages_.size()));
    messages_.emplace_back();
  }
  QueuedMessage& message = messages_[unused_.back()];
  message.id = unused_.back();
  unused_.pop_back();
  return message;
}

MessageId Messaging::add_early_block(Message block) {
  QueuedMessage& message = unused_message();
  block.id = message.id;
  block.unexpected = true;
  static_cast<Message&>(message) = block;
  models_.unexpected(message);
  return message.id;
}

QueuedMessage& Messaging::new_message(const ObjectRecord& request, const Event& event) {
  QueuedMessage& message = unused_message();
  static_cast<Message&>(message) = {
      .id = message.id,
      .source = request.rank,
      .destination = request.peer,
      .tag = request.tag,
      .bytes = request.size,
      .origin = request.origin,
      .rendezvous = event.call->form == Form::Synchronous ||
                    models_.needs_rendezvous(request.rank, request.peer, request.size, is_blocking_send(*event.call))};
  message.thread = event.thread;
  message.communicator = request.membership.context->serial;
  message.channel = request.channel;
  message.sequence = ++sequence_;
  message.sender = request.membership.local_rank();
  message.sending = true;
  return message;
}

void Messaging::arrive(QueuedMessage& message) {
  Mailbox& box = mailbox(message.destination);
  if (const auto posted = box.posted.oldest_accepting(message.envelope())) {
    ObjectRecord& receive = objects_[posted->id];
    unpost(receive);
    deliver(message, receive);
    mark_finished(receive);
    return;
  }
  message.unexpected = true;
  models_.unexpected(message);
  if (notifications_.refused) {
    take_back(message);
    return;
  }
  message.queued = true;
  if (message.origin.call->form != Form::Synchronous) largest_send_ = std::max(largest_send_, message.bytes);
  box.unexpected.insert({message.envelope(), message.sequence, message.id});
  if (models_.has_flow_limits()) flow_.note_unexpected(message);
  notifications_.woken.push_back(message.destination);
  if (!message.rendezvous && !message.delayed && !message.unwritten) finish_send(message);
}

void Messaging::begin_progress(Rank rank) {
  queues_.begin_progress(rank, [&](MessageId id) {
    QueuedMessage& message = messages_[id];
    message.delayed = false;
    if (!message.unwritten) finish_send(message);
    if (message.discarded) recycle(message);
  });
}

void Messaging::receive(ObjectRecord& request, const Event& event) {
  describe(request, Direction::Receive, event);
  notifications_.posted.push_back(request.sequence = ++sequence_);
  Mailbox& box = mailbox(request.rank);
  if (request.peer == kAnySource) {
    request.wildcard = ++box.wildcards;
    Wildcard& wildcard = box.open_wildcards[request.wildcard];
    wildcard.request = request.id;
    request.peer = wildcard.source;
  }
  if (order_) order_->on_post(request);
  if (request.peer == kNoPeer) return objects_.announce(request);
  if (models_.has_flow_limits() || !models_.listening_to(Hook::Post).empty())
    request.is_on_network = request.wildcard != 0 || !machine_.same_node(request.rank, request.peer);
  const bool stalls = request.is_on_network && flow_.stalls_receive(request);
  const bool is_matched = !stalls && match_unexpected(request);
  objects_.announce(request);
  if (notifications_.refused && stalls) flow_.withdraw(request);
  if (is_matched || notifications_.refused) return;
  mark_pending(request);
  if (!stalls) post(request);
}

bool Messaging::match_unexpected(ObjectRecord& receive) {
  const auto found = mailbox(receive.rank).unexpected.oldest_accepted_by(envelope_of(receive));
  if (!found) return false;
  if (receive.is_on_network) models_.post(receive, false);
  deliver(messages_[found->id], receive);
  return true;
}

void Messaging::post(ObjectRecord& receive) {
  mailbox(receive.rank).posted.insert({envelope_of(receive), receive.sequence, receive.id});
  if (!receive.is_on_network) return;
  receive.is_posted_on_network = true;
  flow_.note_posted(receive);
  models_.post(receive, true);
}

void Messaging::post_stalled(ObjectRecord& receive) {
  if (match_unexpected(receive))
    mark_finished(receive);
  else
    post(receive);
}

void Messaging::unpost(ObjectRecord& receive) {
  mailbox(receive.rank).posted.erase(envelope_of(receive), receive.sequence);
  if (!std::exchange(receive.is_posted_on_network, false)) return;
  flow_.note_unposted(receive);
  models_.post_done(receive);
}

void Messaging::receive_probed(ObjectRecord& request, ObjectRecord& probed) {
  QueuedMessage& message = messages_[std::exchange(probed.message, kNoMessage)];
  request.direction = Direction::Receive;
  request.peer = message.source;
  notifications_.posted.push_back(request.sequence = ++sequence_);
  if (order_) order_->on_post(request);
  deliver(message, request);
  objects_.announce(request);
}

void Messaging::deliver(QueuedMessage& message, ObjectRecord& receive) {
  notifications_.matches.push_back({message.sequence, receive.sequence});
  if (order_) order_->on_match(message, receive);
  if (receive.wildcard != 0) {
    mailbox(receive.rank).open_wildcards.erase(receive.wildcard);
    notifications_.wildcard_matches.push_back({receive.rank, receive.wildcard, message.source});
  }
  if (Mailbox& box = mailbox(receive.rank); !box.unexpected.empty())
    box.newest_received[message.source] = message.sequence;
  if (!message.unexpected) models_.match(message);
  discard(message);
}

void Messaging::finish_send(QueuedMessage& message) {
  if (std::exchange(message.sending, false)) models_.send_done(message);
  if (std::exchange(message.held, false)) --held_;
  if (std::exchange(message.in_attached_buffer, false) && --mailbox(message.source).buffered_sends == 0)
    notifications_.woken.push_back(message.source);
  if (message.request == kNoObject) return;
  ObjectRecord& request = objects_[std::exchange(message.request, kNoObject)];
  request.message = kNoMessage;
  mark_finished(request);
}

void Messaging::discard(QueuedMessage& message) {
  reserve(message);
  if (message.holds_credit || message.saved || message.stalled) flow_.note_gone(message);
  if (message.unexpected && !message.discarded) models_.match(message);
  if (message.released) --released_;
  message.discarded = true;
  message.unwritten = false;
  if (message.delayed) return;
  finish_send(message);
  recycle(message);
}

void Messaging::take_back(QueuedMessage& message) {
  if (std::exchange(message.delayed, false)) queues_.withdraw(message);
  discard(message);
}

void Messaging::recycle(QueuedMessage& message) {
  unused_.push_back(message.id);
  message = {};
}

bool Messaging::withdraw(ObjectRecord& request) {
  if (!request.pending) return false;
  if (request.direction == Direction::Send) {
    take_back(messages_[request.message]);
    return true;
  }
  if (request.stalled)
    flow_.withdraw(request);
  else
    unpost(request);
  mailbox(request.rank).open_wildcards.erase(request.wildcard);
  mark_finished(request);
  return true;
}

const QueuedMessage* Messaging::probe(const ObjectRecord& communicator, const Transfer& wanted) const {
  const auto found = mailboxes_[static_cast<std::size_t>(communicator.rank)].unexpected.oldest_accepted_by(
      {communicator.serial, in_world(communicator, wanted.peer), wanted.tag});
  return found ? &messages_[found->id] : nullptr;
}

const QueuedMessage* Messaging::oldest_from(const ObjectRecord& on, Rank source) const {
  const auto found = mailboxes_[static_cast<std::size_t>(on.rank)].unexpected.oldest_accepted_by(
      {on.membership.context->serial, source, kAnyTag});
  return found ? &messages_[found->id] : nullptr;
}

const QueuedMessage* Messaging::passed_over(const Origin& send, Rank destination) const {
  const QueuedMessage* oldest = nullptr;
  std::int64_t balance = 0;
  for (const QueuedMessage& message : messages_) {
    if (!message.queued || message.origin != send || (destination != kNoPeer && message.destination != destination))
      continue;
    const auto& newest = mailboxes_[static_cast<std::size_t>(message.destination)].newest_received;
    const auto later = newest.find(message.source);
    balance += later != newest.end() && later->second > message.sequence ? 1 : -1;
    if (oldest == nullptr || message.sequence < oldest->sequence) oldest = &message;
  }
  return balance > 0 ? oldest : nullptr;
}

const QueuedMessage* Messaging::oldest_buffered_send(Rank rank) const {
  const QueuedMessage* oldest = nullptr;
  for (const QueuedMessage& message : messages_)
    if (message.in_attached_buffer && message.source == rank &&
        (oldest == nullptr || message.sequence < oldest->sequence))
      oldest = &message;
  return oldest;
}

void Messaging::reserve(const QueuedMessage& message) {
  if (std::exchange(messages_[message.id].queued, false))
    mailbox(message.destination).unexpected.erase(message.envelope(), message.sequence);
}

void Messaging::repeat_match(const Notifications::WildcardMatch& observed) {
  Mailbox& box = mailbox(observed.rank);
  if (observed.wildcard > box.wildcards) {
    box.open_wildcards[observed.wildcard].source = observed.source;
    return;
  }
  const auto open = box.open_wildcards.find(observed.wildcard);
  if (open == box.open_wildcards.end()) return;
  ObjectRecord& request = objects_[open->second.request];
  if (!request.stalled) box.posted.erase(envelope_of(request), request.sequence);
  request.peer = observed.source;
  if (!request.stalled) box.posted.insert({envelope_of(request), request.sequence, request.id});
}

void Messaging::force_rendezvous() {
  if (being_sent_ != nullptr) being_sent_->rendezvous = true;
}

void Messaging::release_held() {
  for (QueuedMessage& message : messages_)
    if (message.held) {
      message.released = true;
      ++released_;
      finish_send(message);
    }
}

void Messaging::mark_pending(ObjectRecord& request) {
  request.pending = true;
  ++request.references;
}

void Messaging::mark_finished(ObjectRecord& request) {
  HEADROOM_INVARIANT(request.pending, "a transfer finishes once");
  request.pending = false;
  notifications_.woken.push_back(request.rank);
  objects_.release(request.id);
}

} // namespace headroom
