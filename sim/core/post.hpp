// The messages that have been sent and not received, for a witness.
#pragma once

#include "messaging.hpp"

#include <map>

namespace headroom {

class Post {
 public:
  /// After each event. Follows the messages that `matters` picks, and tells `on_match` of each that is received.
  template <class Filter, class OnMatch> void update(const Signals& signals, Filter matters, OnMatch on_match) {
    // The driver clears the signals when it likes, so one may be seen twice.
    for (const Letter& letter : signals.sent) {
      if (letter.place <= newest_) continue;
      newest_ = letter.place;
      if (matters(letter)) waiting_.emplace(letter.place, letter);
    }
    for (const Signals::Match& match : signals.matches)
      if (const auto found = waiting_.extract(match.message)) on_match(found.mapped());
  }

  /// Oldest first.
  [[nodiscard]] const std::map<std::uint64_t, Message>& waiting() const { return waiting_; }

 private:
  std::map<std::uint64_t, Message> waiting_;
  std::uint64_t newest_ = 0;
};

} // namespace headroom
