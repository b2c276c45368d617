#include "listing.hpp"

#include "models/api/views.hpp"

#include <fmt/format.h>

#include <map>

namespace headroom::replay {
namespace {

std::string ending_of(const trace::End& end) { return end.message.empty() ? end.type : end.type + ": " + end.message; }

struct Totals {
  std::uint64_t events = 0;
  std::uint64_t sends = 0;
  std::uint64_t receives = 0;
  std::uint64_t bytes = 0;
  std::uint64_t collectives = 0;
  std::map<std::string_view, std::uint64_t> calls;

  void add(const Event& event) {
    ++events;
    if (event.phase != Phase::Enter) return;
    const Action action = event.call->action;
    ++calls[event.call->name];
    if (event.call->timing == Timing::Persistent) return;
    if ((action == Action::Send || action == Action::SendReceive) && event.send.peer != kNoPeer) {
      ++sends;
      bytes += static_cast<std::uint64_t>(std::max<std::int64_t>(event.send.bytes(), 0));
    }
    const bool receiving = action == Action::Receive || action == Action::SendReceive;
    receives += (receiving && event.receive.peer != kNoPeer) || action == Action::MatchedReceive ? 1 : 0;
    collectives += action == Action::Collective ? 1 : 0;
  }
};

std::string text_of(const char* name, const Transfer& side) {
  if (side == Transfer{}) return "";
  std::string text = fmt::format(" {}={}x{}", name, side.count, side.element_size);
  if (side.peer != kNoPeer) text += side.peer == kAnySource ? ",peer=any" : fmt::format(",peer={}", side.peer);
  if (side.tag != 0) text += side.tag == kAnyTag ? ",tag=any" : fmt::format(",tag={}", side.tag);
  if (side.datatype != kNoHandle) text += fmt::format(",datatype={}", side.datatype);
  return text;
}

std::string text_of(const view::Records<view::Neighbor>& neighbors) {
  std::vector<std::string> blocks;
  for (const auto [rank, bytes] : neighbors) blocks.push_back(fmt::format("{}:{}", rank, bytes));
  return fmt::format("{}", fmt::join(blocks, ","));
}

/// The fields whose meaning depends on the call.
std::string details_of(const Event& event) {
  std::string text;
  const auto add = [&](const char* name, std::int64_t value) {
    if (value != 0) text += fmt::format(" {}={}", name, value);
  };
  const auto split = view::Split::of(event);
  add("color", split.color + view::Leaders::of(event).local);
  add("key", split.key + view::ReturnedComponent::of(event).position);
  add("flag", split.may_reorder || view::SharedWindow::of(event).is_noncontiguous ? 1 : 0);
  add("wildcard", view::is_wildcard(event) ? 1 : 0);
  add("overhead", view::AttachedBuffer::of(event).overhead.value_or(0));
  const auto mode = view::EpochMode::of(event);
  for (const auto& [name, is_set] : {std::pair{"exclusive", mode.is_exclusive},
                                     {"nocheck", mode.no_check},
                                     {"noprecede", mode.no_precede},
                                     {"nosucceed", mode.no_succeed}})
    add(name, is_set ? 1 : 0);
  if (const auto neighborhood = view::Neighborhood::of(event); neighborhood.is_known)
    return text + fmt::format(" from={} to={}", text_of(neighborhood.sources), text_of(neighborhood.destinations));
  return event.list.empty() ? text : text + fmt::format(" list={}", fmt::join(event.list, ","));
}

std::string line_of(const Event& event, const Site& site) {
  const bool enters = event.phase == Phase::Enter;
  std::string line = fmt::format("{}{} {} {}", event.rank, event.thread != 0 ? fmt::format(".{}", event.thread) : "",
                                 enters         ? "enter"
                                 : event.failed ? "failed"
                                                : "complete",
                                 event.call->name);
  const auto add = [&](const char* name, std::int64_t value) {
    if (value != 0) line += fmt::format(" {}={}", name, value);
  };
  add("on", event.on);
  add("handle", event.handle);
  add("request", event.request);
  line += text_of("send", event.send) + text_of("receive", event.receive);
  add("size", event.size);
  line += details_of(event);
  if (enters && site.line > 0) return fmt::format("{} at {}:{}", line, site.file, site.line);
  return enters && !site.object.empty() ? fmt::format("{} in {}", line, site.object) : line;
}

} // namespace

void summarise(trace::Sequence& events, const Print& print) {
  Totals totals;
  while (const Event* event = events.next()) totals.add(*event);
  const trace::Contents& contents = events.contents();
  const auto row = [&](std::string_view name, const auto& value) { print(fmt::format("{:<22}  {}", name, value)); };
  row("origin", contents.origin);
  row("command", fmt::format("{}", fmt::join(contents.command, " ")));
  row("ranks", contents.machine.ranks());
  row("nodes", contents.machine.nodes.size());
  row("ending", ending_of(contents.end));
  row("events", totals.events);
  row("call stacks", contents.sites.size() - 1);
  row("sends", totals.sends);
  row("receives", totals.receives);
  row("bytes sent", totals.bytes);
  row("collectives", totals.collectives);
  for (const auto& [name, value] : events.facts()) row(name, value);
  for (const trace::Gap& gap : contents.gaps) row("cannot judge", gap.resource + ": " + gap.why);
  for (const std::string& note : contents.notes) row("note", note);
  print("");
  for (const auto& [name, count] : totals.calls) row(name, count);
}

void dump(trace::Sequence& events, std::optional<Rank> only, const Print& print) {
  while (const Event* event = events.next())
    if (!only || event->rank == *only) print(line_of(*event, events.contents().sites[event->site]));
  print("end " + ending_of(events.contents().end));
}

} // namespace headroom::replay
