#include "checker.hpp"

#include <fmt/core.h>

namespace headroom::trace {
namespace {

constexpr std::size_t kMostOpenCalls = 4096;
constexpr Handle kHandleSlack = 64;
constexpr std::int64_t kMostBytes = std::int64_t{1} << 50;

bool is_size(std::int64_t value) { return value >= -kMostBytes && value <= kMostBytes; }

bool is_sound(const Transfer& side) {
  std::int64_t bytes = 0;
  return side.element_size >= 0 && is_size(side.count) && is_size(side.element_size) &&
         !__builtin_mul_overflow(side.count, side.element_size, &bytes) && is_size(bytes);
}

bool makes_handle(const Call& call) {
  return call.kind != Kind::None && call.action != Action::Free && call.action != Action::MatchedReceive;
}

bool has_sound_blocks(const Event& event) {
  if (!event.has_all_blocks()) return false;
  const auto fits = [&](const Transfer& side) {
    const auto is_block = [&](std::int64_t count) {
      return is_sound({.count = count, .element_size = side.element_size});
    };
    return std::ranges::all_of(event.counts(side), is_block) && std::ranges::all_of(event.displacements(side), is_size);
  };
  return fits(event.send) && fits(event.receive);
}

} // namespace

void refuse_event(const Event& event, std::string_view fault) {
  throw Error(fmt::format("rank {}'s {} {}", event.rank, event.call->name, fault));
}

void Contents::add_rank(const std::string& node) {
  // Neighbours mostly share a node, so the search starts at the end.
  const auto known =
      std::find_if(machine.nodes.rbegin(), machine.nodes.rend(), [&](const Node& other) { return other.name == node; });
  const bool is_new = known == machine.nodes.rend();
  machine.node_of.push_back(static_cast<int>(is_new ? std::ssize(machine.nodes) : machine.nodes.rend() - known - 1));
  if (is_new) machine.nodes.push_back({node, {.known = true}, {.known = true}});
}

Checker::Checker(const Contents& contents) : contents_(contents), ranks_(contents.machine.node_of.size()) {}

void Checker::check(const Event& event) {
  if (event.site >= contents_.sites.size()) refuse_event(event, "has a call stack that the trace does not define");
  if (!is_sound(event.send) || !is_sound(event.receive) || !is_size(event.size))
    refuse_event(event, "has a size above 1 PiB");
  if (!has_sound_list(event)) refuse_event(event, "has a list that does not fit the call");
  RankState& rank = ranks_[static_cast<std::size_t>(event.rank)];
  if (event.phase == Phase::Enter)
    enter(event, rank);
  else
    complete(event, rank);
}

bool Checker::has_sound_list(const Event& event) const {
  const Action action = event.call->action;
  if (action == Action::Collective && !view::Neighborhood::of(event).is_known) return has_sound_blocks(event);
  if (event.send.blocks != 0 || event.receive.blocks != 0) return false;
  if (action == Action::Collective)
    return event.list.size() % view::Neighbor::kWidth == 0 && std::ranges::all_of(event.list, is_size);
  if (action == Action::Complete && event.phase == Phase::Complete)
    return event.list.size() % view::EndedRequest::kWidth == 0;
  const std::int64_t ranks = contents_.machine.ranks();
  return action != Action::OpenEpoch ||
         std::ranges::all_of(view::group(event), [&](std::int64_t rank) { return rank >= 0 && rank < ranks; });
}

void Checker::enter(const Event& event, RankState& rank) {
  const Call& call = *event.call;
  if (call.returns_request() ? event.request <= kSelf : event.request != kNoHandle)
    refuse_event(event, "has a request that does not fit the call");
  if (makes_handle(call) && (event.handle <= kSelf || event.handle == event.request))
    refuse_event(event, "makes no new handle");
  const Handle highest = std::max(event.handle, event.request);
  if (highest > rank.highest + kHandleSlack) refuse_event(event, "has a handle out of turn");
  rank.highest = std::max(rank.highest, highest);
  if (rank.open.size() == kMostOpenCalls) refuse_event(event, fmt::format("is inside {} other calls", kMostOpenCalls));
  rank.open.push_back({event.call, event.thread, event.on, event.handle, event.request});
}

void Checker::complete(const Event& event, RankState& rank) {
  const auto open =
      std::find_if(rank.open.rbegin(), rank.open.rend(), [&](const Open& call) { return call.thread == event.thread; });
  if (open == rank.open.rend() || open->call != event.call || open->on != event.on || open->handle != event.handle ||
      open->request != event.request)
    refuse_event(event, "completes without having been entered");
  rank.open.erase(std::next(open).base());
}

} // namespace headroom::trace
