#pragma once

#include "models/api/event.hpp"

#include <vector>

namespace headroom {

/// An event that outlives its delivery, and so owns its list.
class StoredEvent {
 public:
  StoredEvent() = default;
  explicit StoredEvent(const Event& event) { assign(event); }
  StoredEvent(StoredEvent&&) noexcept = default;
  StoredEvent& operator=(StoredEvent&&) noexcept = default;

  void assign(const Event& event) {
    list_.assign(event.list.begin(), event.list.end());
    event_ = event;
    event_.list = list_;
  }

  const Event& operator*() const { return event_; }
  const Event* operator->() const { return &event_; }

 private:
  std::vector<std::int64_t> list_;
  Event event_;
};

} // namespace headroom
