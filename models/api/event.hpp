// The vendor-neutral record of a call: the same from a live run and from a trace.
#pragma once

#include "call.hpp"

#include <cstdint>
#include <span>

namespace headroom {

using Rank = std::int32_t;    ///< In MPI_COMM_WORLD, unless a field says otherwise.
using SiteId = std::uint32_t; ///< A call stack, the same on all ranks. 0 is unknown.

/// Names an object within one rank. Handles are dense, shared by all kinds, and reused once freed.
using Handle = std::uint32_t;
inline constexpr Handle kNoHandle = 0; ///< Also every predefined datatype.
inline constexpr Handle kWorld = 1;
inline constexpr Handle kSelf = 2;

inline constexpr Rank kNoPeer = -1; ///< MPI_PROC_NULL, or a call without a peer or root.
inline constexpr Rank kAnySource = -2;
inline constexpr Rank kIsRoot = -3; ///< MPI_ROOT, on an intercommunicator.
inline constexpr std::int32_t kAnyTag = INT32_MIN;
inline constexpr std::int32_t kNoColor = -1;   ///< The caller gets no new communicator.
inline constexpr std::int32_t kNodeColor = -2; ///< MPI_COMM_TYPE_SHARED: the color is the caller's node.

/// One direction of a call's data, as the program gave it: a count that overflowed is negative.
struct Transfer {
  Rank peer = kNoPeer; ///< Destination, source, root (in `send`) or target, as a rank of the communicator.
  std::int32_t tag = 0;
  Handle datatype = kNoHandle;
  std::uint32_t blocks = 0;      ///< In a v-collective, the number of counts that `Event::list` holds for this side.
  std::int64_t count = 0;        ///< Elements: for each peer in a collective, or the sum where there are blocks.
  std::int64_t element_size = 0; ///< Bytes in one element.

  [[nodiscard]] constexpr std::int64_t bytes() const { return count * element_size; }
  bool operator==(const Transfer&) const = default;
};

enum class Phase : std::uint8_t { Enter, Complete };

/// A call raises two events. Complete repeats Enter, but for the fields that say so.
struct Event {
  const Call* call = nullptr;
  Phase phase = Phase::Enter;
  bool failed = false;      ///< Complete: the call returned an error, or a poll found nothing. It had no effect.
  bool flag = false;        ///< `flag`, `color`, `key` and `list` differ from call to call: use views.hpp.
  bool handled = false;     ///< An error in this call would go back to the program, or to its own handler.
  std::uint16_t thread = 0; ///< Which of the rank's threads makes the call, from 0.
  Rank rank = 0;
  SiteId site = 0;
  Handle on = kNoHandle;      ///< The communicator, window or file that the call works on.
  Handle handle = kNoHandle;  ///< What it makes or frees: of `call->kind`.
  Handle request = kNoHandle; ///< The request that a nonblocking or persistent call returns.
  Transfer send{};
  Transfer receive{}; ///< Complete of a blocking receive or a probe: the message that matched.
  std::int32_t color = 0;
  std::int32_t key = 0;
  std::int64_t size = 0;      ///< Bytes of a window, block, buffer, region or touch.
  std::uint64_t address = 0;  ///< Where a region or a window's memory starts.
  std::uint64_t variable = 0; ///< Where the program has the new handle stored: a leak overwrites one place.

  std::span<const std::int64_t> list{}; ///< Valid only during the call that receives the event.

  /// The elements for each peer in a v-collective. `side` is `send` or `receive` of this event.
  [[nodiscard]] std::span<const std::int64_t> counts(const Transfer& side) const {
    return list.subspan(start_of(side), side.blocks);
  }
  [[nodiscard]] std::span<const std::int64_t> displacements(const Transfer& side) const {
    return list.subspan(start_of(side) + side.blocks, side.blocks);
  }
  /// Whether `list` is as long as those two need.
  [[nodiscard]] bool has_all_blocks() const { return list.size() == 2 * (std::size_t{send.blocks} + receive.blocks); }

 private:
  [[nodiscard]] std::size_t start_of(const Transfer& side) const {
    return &side == &send ? 0 : std::size_t{2} * send.blocks;
  }
};

/// The call that something stems from.
struct Origin {
  const Call* call = nullptr;
  SiteId site = 0;

  bool operator==(const Origin&) const = default;
};

inline Origin origin_of(const Event& event) { return {event.call, event.site}; }

} // namespace headroom
