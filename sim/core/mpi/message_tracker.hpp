// The messages that have been sent and not received, for a observer.
#pragma once

#include "messaging.hpp"

#include <map>

namespace headroom {

class MessageTracker {
 public:
  /// After each event. Follows the messages that `matters` picks, and tells `on_match` of each that is received.
  template <class Filter, class OnMatch> void update(const Notifications& notifications, Filter matters, OnMatch on_match) {
    // The driver clears the signals when it likes, so one may be seen twice.
    for (const QueuedMessage& message : notifications.sent) {
      if (message.place <= newest_) continue;
      newest_ = message.place;
      if (matters(message)) waiting_.emplace(message.place, message);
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
