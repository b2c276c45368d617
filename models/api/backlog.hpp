// What piles up when a rank falls behind. Since version 2 of the interface.
#pragma once

#include "views.hpp"

#include <cstdint>
#include <optional>
#include <string_view>

namespace headroom {

/// The room for eager messages on their way to a rank that is not taking any in.
struct SendQueue {
  /// Who shares the room: the messages of one pair of ranks, all of one sender, or all to one receiver.
  enum class Owner : std::uint8_t { Pair, Sender, Receiver };

  Owner owner = Owner::Pair;
  std::int64_t messages = 0;
};

/// Messages that some legal timing leaves in one place at once.
struct Backlog {
  enum class Place : std::uint8_t {
    Receiver,       ///< They have arrived before their receives.
    Sender,         ///< They are nonblocking sends that found the queue full.
    AttachedBuffer, ///< They are buffered sends that have not left.
  };

  Place place = Place::Receiver;
  std::int64_t messages = 0;
  std::int64_t bytes = 0;             ///< Of data, in all. At the receiver, a message above the eager limit has none.
  view::AttachedBuffer buffer{};      ///< The one that holds them.
  bool are_above_eager_limit = false; ///< Of those in that buffer.
  bool are_unwaited = false;          ///< They are nonblocking sends that the program has yet to wait for.
};

/// What a backlog takes of one resource.
struct BacklogCost {
  std::string_view resource;
  std::int64_t amount = 0;
  std::optional<std::int64_t> limit{}; ///< Where it is not that of the resource's account.
};

} // namespace headroom
