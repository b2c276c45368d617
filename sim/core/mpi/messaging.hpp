// Which message matches which receive, and when a send is finished.
#pragma once

#include "flow_control.hpp"
#include "match_queue.hpp"
#include "notifications.hpp"
#include "ownership.hpp"
#include "send_queues.hpp"

#include <map>
#include <optional>
#include <unordered_map>

namespace headroom {

class Ordering;

/// A message from its send until its receive, with what only the core needs to know of it.
struct QueuedMessage : Message {
  std::uint64_t sequence = 0;      ///< Among all sends and receives of the run, from 1.
  ObjectId request = kNoObject;    ///< The send that waits for the match.
  std::int32_t channel = 0;        ///< Of a partitioned send.
  bool sending = false;            ///< `on_send_done` is still to come.
  bool queued = false;             ///< It is in its receiver's queue of unexpected messages.
  bool held = false;               ///< Only the profile's eager limit keeps it at the sender.
  bool delayed = false;            ///< It has found its queue full, and the receiver has made no progress since.
  bool discarded = false;          ///< It has been received, and is kept only because it is delayed.
  bool released = false;           ///< It was held, until `release_held`.
  bool in_attached_buffer = false; ///< A buffered send whose data has not left.
  bool stalled = false;            ///< The network's flow control keeps it from arriving,
  bool unwritten = false;          ///< and from leaving its sender.
  bool holds_credit = false;
  bool saved = false; ///< It counts among the early messages of its stream.

  [[nodiscard]] Envelope envelope() const { return {matching_context(communicator, channel), source, tag}; }
};

class Messaging {
 public:
  Messaging(const Machine& machine, const ModelSet& models, Ownership& objects, Notifications& notifications,
            const std::unique_ptr<Ordering>& order);

  [[nodiscard]] FlowControl& flow_control() { return flow_; }
  [[nodiscard]] const FlowControl& flow_control() const { return flow_; }

  /// `request` is new, and has its membership. It is announced here, once the protocol is known.
  void send(ObjectRecord& request, const Event& event);
  void receive(ObjectRecord& request, const Event& event);
  /// Receives the message of a matched probe.
  void receive_probed(ObjectRecord& request, ObjectRecord& probed);
  /// Takes back a receive that has not matched, or a send that waits for its receive.
  bool withdraw(ObjectRecord& request);

  /// A message inside a collective call that has come before its receiver entered the call. No receive matches it.
  MessageId add_early_block(Message block);
  void take_early_block(MessageId block) { discard(messages_[block]); }

  /// Between these two the rank is inside a call that waits or polls, and takes in every message that is on its way.
  void begin_progress(Rank rank);
  void end_progress(Rank rank) { queues_.end_progress(rank); }
  [[nodiscard]] Rank backlogged_to(Rank rank) const { return queues_.backlogged_to(rank); }

  [[nodiscard]] const QueuedMessage* probe(const ObjectRecord& communicator, const Transfer& wanted) const;
  /// The oldest unexpected message from a source, with any tag. `on` is a receive or a communicator.
  [[nodiscard]] const QueuedMessage* oldest_from(const ObjectRecord& on, Rank source) const;
  /// The oldest unexpected message from a send's site, if most such messages have been overtaken by later ones.
  /// kNoPeer stands for any destination.
  [[nodiscard]] const QueuedMessage* passed_over(const Origin& send, Rank destination) const;
  /// Takes a probed message out of the queue.
  void reserve(const QueuedMessage& message);

  /// Makes a receive from any source match the source that it matched in the observed run.
  void repeat_match(const Notifications::WildcardMatch& observed);
  /// The message of the present `on_send` waits for its receive.
  void force_rendezvous();
  /// Lets every held message leave its sender, as if there were no eager limit.
  void release_held();
  /// How many of those are still unreceived.
  [[nodiscard]] std::size_t released_unmatched() const { return released_; }
  [[nodiscard]] bool has_ever_sent() const { return !messages_.empty(); }
  [[nodiscard]] std::size_t held() const { return held_; }
  [[nodiscard]] bool has_ever_held() const { return has_ever_held_ || flow_.has_ever_stalled(); }
  /// The bytes of the largest message that arrived before its receive, and so may rely on being buffered.
  [[nodiscard]] std::int64_t largest_send() const { return largest_send_; }

  /// Whether MPI_Buffer_detach has to wait, and the oldest message that it waits for.
  [[nodiscard]] bool has_buffered_sends(Rank rank) const {
    return mailboxes_[static_cast<std::size_t>(rank)].buffered_sends > 0;
  }
  [[nodiscard]] const QueuedMessage* oldest_buffered_send(Rank rank) const;
  const QueuedMessage& operator[](MessageId id) const { return messages_[id]; }

 private:
  friend class FlowControl;

  struct Wildcard {
    ObjectId request = kNoObject;
    Rank source = kAnySource;
  };
  struct Mailbox {
    MatchQueue posted;
    MatchQueue unexpected;
    std::unordered_map<Rank, std::uint64_t> newest_received; ///< Its sequence number, by source.
    std::size_t buffered_sends = 0;                          ///< The rank's own that are `in_attached_buffer`.
    std::uint64_t wildcards = 0;
    std::map<std::uint64_t, Wildcard> open_wildcards; ///< Posted and not chosen, or chosen and not posted.
  };

  QueuedMessage& unused_message();
  QueuedMessage& new_message(const ObjectRecord& request, const Event& event);
  void await_receive(QueuedMessage& message, ObjectRecord& request);
  void arrive(QueuedMessage& message);
  bool match_unexpected(ObjectRecord& receive);
  void post(ObjectRecord& receive);
  void post_stalled(ObjectRecord& receive);
  void unpost(ObjectRecord& receive);
  void deliver(QueuedMessage& message, ObjectRecord& receive);
  void finish_send(QueuedMessage& message);
  void discard(QueuedMessage& message);
  void take_back(QueuedMessage& message);
  void recycle(QueuedMessage& message);
  static void mark_pending(ObjectRecord& request);
  void mark_finished(ObjectRecord& request);
  Mailbox& mailbox(Rank rank) { return mailboxes_[static_cast<std::size_t>(rank)]; }

  const Machine& machine_;
  const ModelSet& models_;
  Ownership& objects_;
  Notifications& notifications_;
  const std::unique_ptr<Ordering>& order_;
  SendQueues queues_;
  FlowControl flow_;
  std::vector<Mailbox> mailboxes_;
  std::deque<QueuedMessage> messages_;
  std::vector<MessageId> unused_;
  QueuedMessage* being_sent_ = nullptr;
  std::uint64_t sequence_ = 0;
  std::size_t held_ = 0;
  std::size_t released_ = 0;
  std::int64_t largest_send_ = 0;
  bool has_ever_held_ = false;
};

/// The ranks of MPI_COMM_WORLD that a point-to-point call on this object can name.
inline const std::vector<Rank>& peers_of(const Object& object) {
  return object.group->remote.empty() ? object.group->ranks : object.group->remote;
}

/// A peer of such a call as a rank of MPI_COMM_WORLD. kNoPeer and kAnySource stay as they are.
inline Rank in_world(const Object& on, Rank peer) {
  return peer < 0 ? peer : peers_of(on)[static_cast<std::size_t>(peer)];
}

} // namespace headroom
