#include "waiting.hpp"

#include "sim/core/mpi/wait_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t kMostAwaited = 8;

std::string with_tag(std::int32_t tag) { return tag == kAnyTag ? "any tag" : fmt::format("tag {}", tag); }

void await_ranks(BlockedCall& blocked, const std::vector<Rank>& ranks, std::string_view to_do) {
  if (ranks.empty()) return;
  blocked.reasons.push_back(fmt::format("for rank{} {}{} to {}", ranks.size() == 1 ? "" : "s", fmt::join(ranks, ", "),
                                        ranks.size() == kMostAwaited ? ", ..." : "", to_do));
  blocked.awaited.insert(blocked.awaited.end(), ranks.begin(), ranks.end());
}

void await_room(BlockedCall& blocked, const Stall& stall) {
  blocked.stall = stall;
  if (stall.bottleneck == Bottleneck::SendCredits)
    blocked.reasons.emplace_back("for a send credit, which only the receive of an earlier send gives back");
  else if (stall.bottleneck == Bottleneck::ReceiveQueue)
    blocked.reasons.emplace_back("for room in its queue of open receives");
  else
    await_ranks(blocked, {stall.rank}, fmt::format("receive earlier messages from rank {}", stall.source));
}

void await_receive(BlockedCall& blocked, const QueuedMessage& message, const RunState& state) {
  if (message.unwritten)
    return await_room(blocked, state.messaging.flow_control().stall_of_stream(message.source, message.destination));
  if (message.delayed) return await_ranks(blocked, {message.destination}, "make an MPI call that empties its queue");
  await_ranks(blocked, {message.destination},
              fmt::format("receive {} bytes with {}", message.bytes, with_tag(message.tag)));
  if (message.held && !blocked.held) blocked.held = {message.origin, message.destination, message.bytes};
}

/// `on` is the receive, or the communicator of a probe. `source` is a rank of MPI_COMM_WORLD.
void await_message(BlockedCall& blocked, const ObjectRecord& on, Rank source, std::int32_t tag, const RunState& state) {
  std::string reason = fmt::format("for a message from {} with {}",
                                   source == kAnySource ? "any rank" : fmt::format("rank {}", source), with_tag(tag));
  if (const auto stall = state.messaging.flow_control().stall_before(on, source, tag)) {
    blocked.stall = stall;
    reason += ", which has been sent but is behind others that it has not received";
  } else if (const QueuedMessage* other = state.messaging.oldest_from(on, source)) {
    reason += fmt::format(" (one from rank {} with tag {} has arrived)", other->source, other->tag);
  }
  blocked.reasons.push_back(std::move(reason));

  if (source != kAnySource) return blocked.awaited.push_back(source);
  for (const Rank peer : peers_of(on))
    if (peer != on.rank && blocked.awaited.size() < kMostAwaited) blocked.awaited.push_back(peer);
}

void await_members(BlockedCall& blocked, const CollectiveMember& member, const RunState& state) {
  const CollectiveOp::Entry& entry = (*member.operation)[member.member];
  if (!entry.present) return;
  if (entry.stall) {
    blocked.stall = entry.stall;
    blocked.reasons.push_back(
        fmt::format("for a message of {} from rank {}, which is behind others that it has not received",
                    entry.event->call->name, entry.stall->source));
  }
  await_ranks(blocked, state.collectives.awaited_by(member, kMostAwaited),
              fmt::format("enter {}", entry.event->call->name));
  if (entry.algorithm != Algorithm::Waits::Unknown && entry.needs == CollectiveOp::Needs::Nobody &&
      entry.neighbors.empty())
    blocked.by_algorithm = entry.event->call;
  if (!blocked.held) blocked.held = state.collectives.held_send_of(member);
}

void await_epoch(BlockedCall& blocked, const Obstacle& obstacle) {
  const std::string_view to_do = obstacle.rule == Call::Wait::Origins   ? "call MPI_Win_complete"
                                 : Epochs::is_passive(*obstacle.object) ? "release a conflicting lock"
                                 : Epochs::open_fence(*obstacle.object) ? "enter MPI_Win_fence"
                                                                        : "call MPI_Win_post";
  await_ranks(blocked, Epochs::awaited_by(blocked.call->event, *obstacle.object, kMostAwaited), to_do);
}

void explain_obstacle(BlockedCall& blocked, const Obstacle& obstacle, const RunState& state) {
  const Event& event = blocked.call->event;
  const ObjectRecord* object = obstacle.object;
  if (obstacle.stall) return await_room(blocked, *obstacle.stall);
  switch (obstacle.rule) {
    case Call::Wait::Transfers:
      if (object->direction == Direction::Send) return await_receive(blocked, state.messaging[object->message], state);
      return await_message(blocked, *object, object->peer, object->tag, state);
    case Call::Wait::Message:
      return await_message(blocked, *object, in_world(*object, event.receive.peer), event.receive.tag, state);
    case Call::Wait::Members: return await_members(blocked, *obstacle.member, state);
    case Call::Wait::Targets:
    case Call::Wait::Origins: return await_epoch(blocked, obstacle);
    case Call::Wait::BufferedSends:
      return await_receive(blocked, *state.messaging.oldest_buffered_send(event.rank), state);
    // It names no rank: one that waits for a finalizing rank is at fault alone, and is not part of a cycle.
    case Call::Wait::Finalize: blocked.reasons.emplace_back("for the others to finish"); return;
    case Call::Wait::Program:
      blocked.reasons.emplace_back(obstacle.object->persistent ? "for its own MPI_Pready"
                                                               : "for its own MPI_Grequest_complete");
      return;
    case Call::Wait::Nothing:
    case Call::Wait::Requests: return;
  }
}

} // namespace

BlockedCall explain_wait(const OpenCall& call, const RunState& state) {
  BlockedCall blocked{&call};
  for (const Obstacle& obstacle : obstacles_of(state, call)) {
    blocked.is_assumed = blocked.is_assumed || obstacle.is_assumed;
    // Past the first few, only the first message that the eager limit holds back is worth naming.
    const bool is_held_send = obstacle.rule == Call::Wait::Transfers && obstacle.object->direction == Direction::Send &&
                              state.messaging[obstacle.object->message].held;
    const bool may_be_stalled =
        obstacle.rule == Call::Wait::Transfers && obstacle.object->direction == Direction::Receive &&
        state.messaging.flow_control().stall_before(*obstacle.object, obstacle.object->peer, obstacle.object->tag);
    if (blocked.awaited.size() < kMostAwaited || (is_held_send && !blocked.held) || (may_be_stalled && !blocked.stall))
      explain_obstacle(blocked, obstacle, state);
  }
  if (blocked.reasons.empty()) blocked.reasons.emplace_back("for another rank's matching call");
  std::ranges::sort(blocked.awaited);
  blocked.awaited.erase(std::unique(blocked.awaited.begin(), blocked.awaited.end()), blocked.awaited.end());
  return blocked;
}

Wait BlockedCall::as_wait(Site site) const {
  return {call->event.rank, std::string(call->event.call->name), std::move(site), awaited,
          fmt::format("{}", fmt::join(reasons, ", and "))};
}

} // namespace headroom
