// Follows the messages that have been sent and not received, for an observer of the run.
#pragma once

#include "messaging.hpp"

#include <map>

namespace headroom {

class MessageTracker {
 public:
  /// After each event. Follows the messages that `matters` picks, and tells `on_match` of each that is received.
  template <class Filter, class OnMatch>
  void update(const Notifications& notifications, Filter matters, OnMatch on_match) {
    // The driver need not clear the notifications after each event, so one may be seen twice.
    for (const auto& [message, sequence] : notifications.sent) {
      if (sequence <= newest_) continue;
      newest_ = sequence;
      if (matters(message)) waiting_.emplace(sequence, message);
    }
    for (const Notifications::Match& match : notifications.matches)
      if (const auto found = waiting_.extract(match.message)) on_match(found.mapped());
  }

  /// Oldest first.
  [[nodiscard]] const std::map<std::uint64_t, Message>& waiting() const { return waiting_; }

 private:
  std::map<std::uint64_t, Message> waiting_;
  std::uint64_t newest_ = 0;
};

} // namespace headroom
