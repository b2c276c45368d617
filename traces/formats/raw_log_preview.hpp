// What a first reading of a raw log finds: only a call's end tells what its wildcard matched, or that it was fatal.
#pragma once

#include "models/api/views.hpp"

#include <deque>
#include <map>
#include <optional>
#include <utility>

namespace headroom::trace {

inline bool has_wildcard(const Event& event) {
  return (event.receive.peer == kAnySource || event.receive.tag == kAnyTag) && event.call->timing != Timing::Persistent;
}

class RawLogPreview {
 public:
  void add(const Event& event, std::uint64_t millisecond) {
    const Action action = event.call->action;
    const bool enters = event.phase == Phase::Enter;
    ThreadPreview& thread = threads_[event.thread];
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
  struct ThreadPreview {
    std::int64_t depth = 0;
    std::uint64_t outermost = 0;         ///< The number of its last event outside other calls.
    std::optional<std::size_t> wildcard; ///< Of the present blocking call.
  };

  void complete(const Event& event, ThreadPreview& thread) {
    if (const auto open = std::exchange(thread.wildcard, std::nullopt);
        open && view::is_wildcard(event) && !event.failed)
      matches[*open] = {event.receive.peer, event.receive.tag};
    for (const auto [request, source, tag] : view::EndedRequest::of(event))
      if (const auto open = by_request_.extract(request); open && source >= 0) matches[open.mapped()] = {source, tag};
    if (event.call->action == Action::Cancel)
      for (const std::int64_t request : view::requests(event)) by_request_.erase(static_cast<Handle>(request));
  }

  std::uint64_t events_ = 0;
  std::map<Handle, std::size_t> by_request_;
  std::map<std::uint16_t, ThreadPreview> threads_;
};

} // namespace headroom::trace
