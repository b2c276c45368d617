// Which message matches which receive, and when a send is finished.
#pragma once

#include "match_queue.hpp"
#include "ownership.hpp"

#include <map>
#include <optional>
#include <unordered_map>

namespace headroom {

struct QueuedMessage : Message {
  std::uint64_t place = 0;
  ObjectId request = kNoObject; ///< The send that waits for the match.
  bool sending = false;         ///< `on_send_done` is still to come.
  bool queued = false;
  bool held = false; ///< Only the profile's eager limit makes it a rendezvous.

  [[nodiscard]] Envelope envelope() const { return {communicator, source, tag}; }
};

/// What the last events set going, for whoever drives the core. The driver clears it.
struct Notifications {
  /// A message and a receive, each by its place: ids are reused at once, and places never.
  struct Match {
    std::uint64_t message;
    std::uint64_t receive;
  };
  /// The source that a rank's Nth receive from any source has got.
  struct Choice {
    Rank rank;
    std::uint64_t wildcard;
    Rank source;
  };

  std::vector<Rank> woken;           ///< Their calls may be able to finish now.
  std::vector<QueuedMessage> sent;          ///< In the order of the call's sends. One to nobody has no place.
  std::vector<std::uint64_t> posted; ///< The places of the call's receives, in their order.
  std::vector<Match> matches;
  std::vector<Choice> choices;
  bool refused = false; ///< A model has refused the call in hand.

  void clear() {
    woken.clear();
    sent.clear();
    posted.clear();
    matches.clear();
    choices.clear();
  }
};

class Messaging {
 public:
  Messaging(const ModelSet& models, Ownership& objects, Notifications& notifications, int ranks);

  /// `request` is new, and has its membership. It is announced here, once the protocol is known.
  void send(ObjectRecord& request, const Event& event);
  void receive(ObjectRecord& request, const Event& event);
  /// Receives the message of a matched probe.
  void receive_probed(ObjectRecord& request, ObjectRecord& probed);
  /// Takes back a receive that has not matched, or a send that waits for its receive.
  bool withdraw(ObjectRecord& request);

  [[nodiscard]] const QueuedMessage* probe(const ObjectRecord& communicator, const Transfer& wanted) const;
  /// A message from the source that a pending receive waits for, but with another tag.
  [[nodiscard]] const QueuedMessage* near_miss(const ObjectRecord& receive) const;
  /// The oldest waiting message of a send, if its receiver has passed over most of them for later ones.
  /// kNoPeer stands for any destination.
  [[nodiscard]] const QueuedMessage* passed_over(const Origin& send, Rank destination) const;
  /// Takes a probed message out of the queue.
  void reserve(const QueuedMessage& message);

  /// Makes a wildcard come out as it did in the observed run.
  void choose(const Notifications::Choice& choice);
  /// The message of the present `on_send` waits for its receive.
  void force_rendezvous();
  /// Buffers every held message after all.
  void release_held();
  /// How many of those are still unreceived.
  [[nodiscard]] std::size_t released_unmatched() const { return released_; }
  [[nodiscard]] std::size_t held() const { return held_; }
  /// Of the sends that may rely on being buffered.
  [[nodiscard]] std::int64_t largest_send() const { return largest_send_; }

  const QueuedMessage& operator[](MessageId id) const { return messages_[id]; }

 private:
  struct Wildcard {
    ObjectId request = kNoObject;
    Rank source = kAnySource;
  };
  struct Mailbox {
    MatchQueue posted;
    MatchQueue unexpected;
    std::unordered_map<Rank, std::uint64_t> newest_received; ///< The place of that message, by its source.
    std::uint64_t wildcards = 0;
    std::map<std::uint64_t, Wildcard> open_wildcards; ///< Posted and not chosen, or chosen and not posted.
  };

  QueuedMessage& write(const ObjectRecord& request, const Event& event);
  void arrive(QueuedMessage& message);
  void deliver(QueuedMessage& message, ObjectRecord& receive);
  void finish_send(QueuedMessage& message);
  void discard(QueuedMessage& message);
  static void begin(ObjectRecord& request);
  void finish(ObjectRecord& request);
  Mailbox& mailbox(Rank rank) { return mailboxes_[static_cast<std::size_t>(rank)]; }

  const ModelSet& models_;
  Ownership& objects_;
  Notifications& notifications_;
  std::vector<Mailbox> mailboxes_;
  std::deque<QueuedMessage> messages_;
  std::vector<MessageId> unused_;
  QueuedMessage* in_hand_ = nullptr;
  std::uint64_t places_ = 0;
  std::size_t held_ = 0;
  std::size_t released_ = 0;
  std::int64_t largest_send_ = 0;
};

/// The ranks of MPI_COMM_WORLD that a point-to-point call on this object can name.
inline const std::vector<Rank>& peers_of(const Object& object) {
  return object.group->remote.empty() ? object.group->ranks : object.group->remote;
}

} // namespace headroom
