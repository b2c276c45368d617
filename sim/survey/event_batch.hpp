// A batch of a run's events, and the packed history of all earlier ones.
#pragma once

#include "sim/core/mpi/messaging.hpp"
#include "traces/log/event_codec.hpp"

#include <functional>

namespace headroom {

class EventBatch {
 public:
  /// `wildcard_matches` are those that the event led to in the observed run.
  void add(const Event& event, std::span<const Notifications::WildcardMatch> wildcard_matches);
  void clear();
  [[nodiscard]] bool empty() const { return events_.empty(); }
  [[nodiscard]] bool is_full() const;

  /// Gives each event to `sink.feed`, after its wildcard_matches to `sink.choose`, until `sink.is_over()`.
  template <class Sink> void play(Sink& sink) const {
    auto choice = wildcard_matches_.begin();
    for (std::size_t i = 0; i < events_.size() && !sink.is_over(); ++i) {
      for (; choice != wildcard_matches_.end() && choice->first == i; ++choice) sink.repeat_match(choice->second);
      prefetch(i + kPrefetched);
      sink.feed(events_[i]);
    }
  }

 private:
  friend class EventHistory;
  static constexpr std::size_t kPrefetched = 4;

  /// Another core has written the batch.
  void prefetch(std::size_t place) const {
    if (place >= events_.size()) return;
    __builtin_prefetch(&events_[place]);
    __builtin_prefetch(&events_[place].receive);
  }

  std::vector<Event> events_;
  std::vector<std::int64_t> lists_;
  std::vector<std::pair<std::size_t, Notifications::WildcardMatch>> wildcard_matches_; ///< By the place of their event.
};

class EventHistory {
 public:
  explicit EventHistory(int ranks) : ranks_(ranks), encoder_(ranks) {}

  void append(const EventBatch& batch);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// From the start, for as long as `visit` returns true.
  void replay(const std::function<bool(const EventBatch&)>& visit) const;

 private:
  int ranks_;
  trace::EventEncoder encoder_;
  trace::Output plain_;
  std::vector<std::string> packed_;
  std::size_t bytes_ = 0;
};

} // namespace headroom
