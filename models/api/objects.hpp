// What the core knows from the MPI standard alone: objects, messages and collectives.
#pragma once

#include "event.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace headroom {

/// Dense over all ranks, and reused after `on_destroy`: models keep their state in vectors.
using ObjectId = std::uint32_t;
using MessageId = std::uint32_t;
inline constexpr ObjectId kNoObject = UINT32_MAX;

/// The members of a communicator, window or file, shared by all of them.
struct Group {
  std::vector<Rank> ranks;  ///< In the communicator's order.
  std::vector<Rank> remote; ///< The other side of an intercommunicator.
};

enum class Direction : std::uint8_t { None, Send, Receive };

/// One rank's communicator, window, file, request, datatype, ... or large block of memory.
struct Object {
  ObjectId id = kNoObject;
  Kind kind = Kind::None;
  Direction direction = Direction::None; ///< Of a point-to-point request.
  bool implicit = false;     ///< A request that the program never sees: inside a blocking call, or of one MPI_Start.
  bool sent_at_once = false; ///< A send request whose message needed no rendezvous, and found room in its queue.
  bool freed = false;        ///< The program has let go of it. It lives while something pins it.
  Rank rank = 0;
  Rank peer = kNoPeer;          ///< Of a point-to-point request.
  Origin origin{};              ///< MPI_COMM_WORLD and MPI_COMM_SELF have no call, and raise no hook.
  std::int64_t size = 0;        ///< Bytes of a block, of this rank's part of a window, or of a request's data.
  std::uint64_t serial = 0;     ///< The same for all members of one communicator, window or file, and never reused.
  const Group* group = nullptr; ///< Of a communicator, window or file.
  std::uint16_t thread = 0;     ///< The thread that made it. Since version 2 of the interface.
};

/// A point-to-point message, from its send until a receive has matched it.
struct Message {
  MessageId id = 0;
  Rank source = 0;
  Rank destination = 0;
  std::int32_t tag = 0;
  std::int64_t bytes = 0;
  Origin origin{};         ///< The send; its `call->form` is the mode.
  bool rendezvous = false; ///< It travels only once a receive has matched. Final after `on_send`.
  bool unexpected = false; ///< It arrived before its receive.

  // Since version 2 of the interface.
  std::uint16_t thread = 0;       ///< The sender's thread.
  Rank sender = 0;                ///< The source as a rank of the communicator.
  std::uint64_t communicator = 0; ///< Its `Object::serial`.
  bool finds_queue_full = false;  ///< It is eager, but cannot leave until its receiver makes progress.
};

/// Raised once, when the last member has entered a collective call: for nonblocking ones too.
struct Collective {
  struct Part {
    const Event* event = nullptr;
    const Object* on = nullptr;   ///< This member's communicator, window or file.
    const Object* made = nullptr; ///< In a constructor: its new object, or null for a rank that gets none.
  };

  const Call* call = nullptr;
  std::span<const Part> parts; ///< In rank order; over two groups, one after the other.
  std::size_t first_side = 0;  ///< How many parts the first group has: all, unless there are two groups.
};

/// Per-object or per-message state of a model. An entry that was never set reads as `T{}`.
template <class T> class ById {
 public:
  T& operator[](std::uint32_t id) {
    if (id >= entries_.size()) entries_.resize(std::size_t{id} + 1);
    return entries_[id];
  }

  /// Gives the entry and clears it, as the id will be reused.
  T take(std::uint32_t id) {
    T entry{};
    if (id < entries_.size()) std::swap(entry, entries_[id]);
    return entry;
  }

 private:
  std::vector<T> entries_;
};

} // namespace headroom
