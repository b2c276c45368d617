// The messages from one call site of one rank to another rank, and how far their sender can get ahead.
#pragma once

#include "knowledge.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <utility>

namespace headroom {

/// In a rank's calls.
struct CallRange {
  std::int64_t first = 0;
  std::int64_t last = 0;

  void extend_to(std::int64_t call) {
    if (first == 0) first = call;
    last = call;
  }
  [[nodiscard]] bool overlaps(const CallRange& other) const { return first <= other.last && other.first <= last; }
};

class Flow {
 public:
  Flow(Rank from, Rank to, const Origin& send) : source(from), destination(to), origin(send) {}

  /// How many of the messages so far may be unreceived, for a sender who knows the receiver to be at `known`.
  std::int64_t unreceived_at(Position known) {
    for (; next_ < receipts_.size() && receipts_[next_].at <= known; ++next_) known_received_ += receipts_[next_].count;
    if (2 * std::size_t{next_} >= receipts_.size())
      receipts_.erase(receipts_.begin(), receipts_.begin() + std::exchange(next_, 0));
    return sent - known_received_;
  }

  void send(Position known, std::int64_t message_bytes, bool needs_rendezvous, std::int64_t call) {
    ++sent;
    bytes += message_bytes;
    rendezvous += needs_rendezvous ? 1 : 0;
    const std::int64_t heard_before = known_received_;
    lead = unreceived_at(known);
    if (known_received_ > heard_before && lead > lead_after_news_) {
      lead_after_news_ = lead;
      ++rises_;
      last_rise_ = sent;
    }
    longest_lead = std::max(longest_lead, lead);
    sending.extend_to(call);
  }

  /// The receiver has finished waiting for one of them.
  void receive(Position at, std::int64_t call) {
    ++received;
    receiving.extend_to(call);
    // In a long lead, receipts are counted in groups and at the group's end, which errs on the safe side.
    const std::int64_t group = (received - known_received_) / kMostReceipts;
    if (receipts_.size() > next_ && (receipts_.back().at == at || receipts_.back().count < group))
      receipts_.back() = {at, receipts_.back().count + 1};
    else
      receipts_.push_back({at, 1});
  }

  /// The sender does wait for its receiver, but up to the end each wait has left it further ahead than the one before.
  [[nodiscard]] bool drifts() const { return rises_ >= kFewestRises && 4 * last_rise_ > 3 * sent; }
  [[nodiscard]] std::int64_t mean_bytes() const { return bytes / sent; }
  [[nodiscard]] bool is_mostly_eager() const { return 2 * rendezvous < sent; }

  Rank source;
  Rank destination;
  Origin origin;
  std::int64_t sent = 0;
  std::int64_t received = 0;
  std::int64_t bytes = 0;
  std::int64_t rendezvous = 0;
  std::int64_t lead = 0; ///< At the latest send, that one included.
  std::int64_t longest_lead = 0;
  CallRange sending;
  CallRange receiving;

  // Of nonblocking sends.
  std::int64_t waited = 0;
  std::int64_t freed = 0;
  std::int64_t most_unwaited = 0; ///< The most that were both unreceived and not waited for.
  std::int64_t most_open = 0;     ///< The most requests that the program had at once.

  std::int64_t detached = 0; ///< Of buffered sends: how many came before the latest MPI_Buffer_detach.

 private:
  struct Receipt {
    Position at = 0;
    std::int32_t count = 0;
  };
  static constexpr std::int64_t kMostReceipts = 1 << 12;
  static constexpr std::int64_t kFewestRises = 8;

  std::int64_t known_received_ = 0;
  std::int64_t lead_after_news_ = 0;
  std::int64_t rises_ = 0;
  std::int64_t last_rise_ = 0;
  std::uint32_t next_ = 0;
  boost::container::small_vector<Receipt, 3> receipts_; ///< From `next_` on: those that the sender does not know of.
};

} // namespace headroom
