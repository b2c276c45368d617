// The eager messages that each rank has yet to take in. It takes them all whenever it makes progress.
#pragma once

#include "model_set.hpp"

#include <boost/container/flat_map.hpp>

namespace headroom {

class SendQueues {
 public:
  enum class Room : std::uint8_t {
    Free,
    BehindOthers, ///< The receiver has made room, but the sender has not moved its earlier messages on since.
    Full,
  };

  SendQueues(const ModelSet& models, int ranks) : models_(models), ranks_(static_cast<std::size_t>(ranks)) {}

  /// Puts an eager message into its queue, or behind it.
  Room add(const Message& message) {
    if (message.source == message.destination || !models_.has_send_queues()) return Room::Free;
    OfRank& sender = of(message.source);
    OfRank& receiver = of(message.destination);
    if (receiver.progressing == 0) {
      std::int64_t& of_pair = receiver.by_source[message.source];
      if (models_.is_queue_full(message, {of_pair, sender.outgoing, receiver.incoming})) {
        sender.backlogged_to = message.destination;
        receiver.delayed.push_back(message.id);
        return Room::Full;
      }
      ++of_pair;
      ++sender.outgoing;
      ++receiver.incoming;
    }
    return sender.backlogged_to == message.destination ? Room::BehindOthers : Room::Free;
  }

  void withdraw(const Message& message) { std::erase(of(message.destination).delayed, message.id); }

  /// The rank has entered a call that makes progress. `on_room` gets each message that had found its queue full.
  template <class OnRoom> void begin_progress(Rank rank, OnRoom on_room) {
    OfRank& own = of(rank);
    ++own.progressing;
    if (own.by_source.empty()) return;
    for (const auto& [source, messages] : own.by_source) of(source).outgoing -= messages;
    own.by_source.clear();
    own.incoming = 0;
    for (const MessageId message : std::exchange(own.delayed, {})) on_room(message);
  }
  void end_progress(Rank rank) {
    --of(rank).progressing;
    of(rank).backlogged_to = kNoPeer;
  }

  /// The receiver whose queue the rank has found full since it last made progress, or kNoPeer.
  [[nodiscard]] Rank backlogged_to(Rank rank) const { return ranks_[static_cast<std::size_t>(rank)].backlogged_to; }

 private:
  struct OfRank {
    int progressing = 0;
    Rank backlogged_to = kNoPeer;
    std::int64_t incoming = 0;
    std::int64_t outgoing = 0;
    boost::container::flat_map<Rank, std::int64_t> by_source;
    std::vector<MessageId> delayed;
  };

  OfRank& of(Rank rank) { return ranks_[static_cast<std::size_t>(rank)]; }

  const ModelSet& models_;
  std::vector<OfRank> ranks_;
};

} // namespace headroom
