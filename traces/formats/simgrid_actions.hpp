// The actions of one rank in a time-independent trace, as events.
#pragma once

#include "trace.hpp"
#include "traces/capture/handles.hpp"

#include <map>

namespace headroom::trace {

using ActionFields = std::span<const std::string_view>;

/// A whole number as the format has them: "2000" or "1e6".
std::optional<std::int64_t> whole_number(std::string_view word);

class Actions {
 public:
  Actions(Rank rank, Contents& contents) : rank_(rank), contents_(&contents) {}

  /// The enter event of an action, or nothing for one that is no call. Throws Error.
  std::optional<Event> enter(std::string_view action, ActionFields arguments);
  /// Makes it the complete event.
  void complete(Event& event);

  SiteId site = 0;
  bool repeat = false; ///< The event comes before the action, which is to be given again.
  Work work{};         ///< Since its user last cleared it.

 private:
  using Envelope = std::array<std::int64_t, 3>; ///< Source, destination and tag.

  std::optional<Event> translate(std::string_view action);
  Event message(const Call& call);
  Event exchange();
  Event wait(const Call& call);
  Event attach_buffer();
  std::optional<Event> start(const Call& call);
  std::optional<Event> test_all();
  Event wait_for_all();
  Event free_tested();
  Event uniform(const Call& call, bool flops, bool rooted);
  Event collective(const Call& call);
  Event two_sided(const Call& call, bool rooted);
  Event varying(const Call& call);
  void read_blocks(Transfer& side);
  std::int64_t number();
  double amount();
  Rank peer(bool may_be_any);
  std::int64_t type_size();

  Rank rank_;
  Contents* contents_;
  ActionFields arguments_; ///< Those that have not been read.
  std::int64_t default_size_ = 1;
  bool has_buffer_ = false;
  capture::Handles handles_;
  std::multimap<Envelope, Handle> pending_;
  std::map<Handle, std::multimap<Envelope, Handle>::iterator> tested_;
  std::vector<std::int64_t> list_;
};

} // namespace headroom::trace
