// What a first reading of a raw log finds: only a call's end tells what its wildcard matched, or that it was fatal.
#pragma once

#include "models/api/event.hpp"

#include <deque>
#include <map>
#include <optional>
#include <utility>

namespace headroom::trace {

inline bool has_wildcard(const Event& event) {
  return (event.receive.peer == kAnySource || event.receive.tag == kAnyTag) && event.call->timing != Timing::Persistent;
}

class Preview {
 public:
  void add(const Event& event, std::uint64_t millisecond) {
    const Action action = event.call->action;
    const bool enters = event.phase == Phase::Enter;
    Thread& thread = threads_[event.thread];
    thread.depth -= enters ? 0 : 1;
    if (thread.depth == 0) thread.outermost = events_;
    if (event.call->kind != Kind::Memory && ((thread.depth == 0 && !aborted) || action == Action::Abort))
      last = {event.call, event.site, enters};
    thread.depth += enters ? 1 : 0;
    ++events_;
    aborted = aborted || action == Action::Abort;
    if (action == Action::Init) start = millisecond;
    finalized = finalized || (action == Action::Finalize && !enters);
    if (!enters) {
      complete(event, thread);
    } else if (has_wildcard(event)) {
      (event.request != kNoHandle ? by_request_[event.request] : thread.wildcard.emplace()) = matches.size();
      matches.emplace_back(event.receive.peer, event.receive.tag);
    } else if (event.request != kNoHandle) {
      by_request_.erase(event.request);
    }
  }

  /// A library that aborts runs exit handlers inside the fatal call. Those free what the program had leaked.
  [[nodiscard]] bool frees_at_death(const Event& event, std::uint64_t number) const {
    if (event.call->action != Action::Free || event.call->kind == Kind::Window) return false;
    const auto thread = threads_.find(event.thread);
    return thread != threads_.end() && thread->second.depth > 0 && number > thread->second.outermost;
  }

  std::deque<std::pair<Rank, std::int32_t>> matches; ///< For each receive with a wildcard.
  struct {
    const Call* call = nullptr;
    SiteId site = 0;
    bool is_open = false;
  } last;
  std::uint64_t start = 0;
  bool finalized = false;
  bool aborted = false;

 private:
  struct Thread {
    std::int64_t depth = 0;
    std::uint64_t outermost = 0;         ///< The number of its last event outside other calls.
    std::optional<std::size_t> wildcard; ///< Of the blocking call in hand.
  };

  void complete(const Event& event, Thread& thread) {
    if (const auto open = std::exchange(thread.wildcard, std::nullopt); open && event.flag && !event.failed)
      matches[*open] = {event.receive.peer, event.receive.tag};
    for (std::size_t i = 0; event.call->action == Action::Complete && i + 2 < event.list.size(); i += 3)
      if (const auto open = by_request_.extract(static_cast<Handle>(event.list[i])); open && event.list[i + 1] >= 0)
        matches[open.mapped()] = {static_cast<Rank>(event.list[i + 1]), static_cast<std::int32_t>(event.list[i + 2])};
    if (event.call->action == Action::Cancel)
      for (const std::int64_t request : event.list) by_request_.erase(static_cast<Handle>(request));
  }

  std::uint64_t events_ = 0;
  std::map<Handle, std::size_t> by_request_;
  std::map<std::uint16_t, Thread> threads_;
};

} // namespace headroom::trace
