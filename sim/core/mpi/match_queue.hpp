// A rank's posted receives or unexpected messages, searched in the standard's order.
#pragma once

#include "models/api/event.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace headroom {

struct Envelope {
  std::uint64_t context = 0;
  Rank source = 0; ///< In MPI_COMM_WORLD, or kAnySource.
  std::int32_t tag = 0;
};

/// Partitioned requests match only within their channel, which is 0 for all others.
inline std::uint64_t matching_context(std::uint64_t communicator, std::int32_t channel) {
  return communicator + (static_cast<std::uint64_t>(channel) << 40);
}

class MatchQueue {
 public:
  struct Entry {
    Envelope envelope;
    std::uint64_t sequence = 0; ///< Grows with each entry.
    std::uint32_t id = 0;
  };

  MatchQueue();
  MatchQueue(MatchQueue&&) noexcept;
  ~MatchQueue();

  [[nodiscard]] bool empty() const { return short_queue_.empty() && !index_; }
  void insert(const Entry& entry);
  void erase(const Envelope& envelope, std::uint64_t sequence);

  /// Among messages: the oldest that a receive with this envelope accepts.
  [[nodiscard]] std::optional<Entry> oldest_accepted_by(const Envelope& receive) const;
  /// Among receives: the oldest that accepts a message with this envelope.
  [[nodiscard]] std::optional<Entry> oldest_accepting(const Envelope& message) const;

 private:
  struct Index;
  /// A short queue is scanned faster than it is indexed. Only one of the two is in use at a time.
  std::vector<Entry> short_queue_;
  std::unique_ptr<Index> index_;
};

} // namespace headroom
