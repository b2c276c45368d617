#include "work.hpp"

#include "sim/core/judging/judge.hpp"
#include "sim/core/mpi/message_tracker.hpp"

#include <algorithm>
#include <sstream>

namespace headroom::learn {
namespace {

/// The bytes that any algorithm must move between this member and the others. A root's are counted at its peers.
std::int64_t collective_bytes(const Event& event, const ObjectRecord& on) {
  const std::int64_t others = std::ssize(peers_of(on)) - (on.group->remote.empty() ? 1 : 0);
  const bool is_root =
      event.send.peer == kIsRoot || (on.group->remote.empty() && event.send.peer == on.membership.member);
  const std::int64_t larger = std::max(event.send.bytes(), event.receive.bytes());
  if (others == 0 || is_root) return 0;
  switch (event.call->form) {
    case Form::Scatter: return event.receive.bytes();
    case Form::Gather: return event.send.bytes();
    case Form::Allgather:
    case Form::Alltoall:
      return event.receive.blocks == 0 ? event.receive.bytes() * others : event.receive.bytes() / (others + 1) * others;
    default: return larger;
  }
}

} // namespace

void WorkCounter::follow(Judge& judge) {
  judge.observe([this, &state = judge.state(), messages = MessageTracker{}](const Event& event) mutable {
    messages.update(
        state.notifications, [](const Message& message) { return message.source != message.destination; },
        [&](const Message& message) { counts_[kMovedBytes] += message.bytes; });
    if (event.phase != Phase::Complete || event.failed) return;
    ++counts_[event.call->name];
    const ObjectRecord* on = state.objects.find(event.rank, event.on);
    if (on == nullptr || on->group == nullptr) return;
    const std::int64_t bytes = std::max(event.send.bytes(), event.receive.bytes());
    switch (event.call->action) {
      case Action::Collective: counts_[kMovedBytes] += collective_bytes(event, *on); break;
      case Action::OneSided:
        if (std::max(event.send.peer, event.receive.peer) >= 0 &&
            std::max(event.send.peer, event.receive.peer) != on->membership.member)
          counts_[kMovedBytes] += bytes;
        break;
      case Action::FileAccess: counts_[kFileBytes] += bytes; break;
      case Action::Touch: counts_[kTouchedBytes] += event.size; break;
      default: break;
    }
  });
}

std::string WorkCounter::conclude(const Report& /*report*/) {
  std::ostringstream text;
  for (const auto& [name, count] : counts_) text << name << ' ' << count << '\n';
  return text.str();
}

WorkCounts parse_work_counts(const std::string& output) {
  WorkCounts work;
  std::istringstream text(output);
  for (std::string name; text >> name;) text >> work[name];
  return work;
}

} // namespace headroom::learn
