#include "call_counts.hpp"

#include "models/api/views.hpp"
#include "sim/core/mpi/activity.hpp"
#include "sim/replay/files.hpp"

#include <fmt/core.h>

#include <cmath>

namespace headroom::forecast {

double times_as_long(std::int64_t step, std::int64_t steps) {
  return std::round(100 * static_cast<double>(step) / static_cast<double>(steps)) / 100;
}

StackId StackTable::id_of(std::string_view call, const Site& site, StackDetail detail) {
  std::string key(call);
  for (const Frame& frame : site.stack)
    key += fmt::format("\n{} {}:{} {}+{}", frame.object, frame.path, frame.line, frame.line > 0 ? "" : frame.function,
                       frame.line > 0 && detail == StackDetail::Lines ? 0 : frame.offset);
  const auto [known, is_new] = ids_.try_emplace(std::move(key), static_cast<StackId>(ids_.size()));
  if (is_new) frames_.push_back(site.stack);
  return known->second;
}

bool StackTable::stands_before(StackId one, StackId other) const {
  const auto same_line = [](const Frame& a, const Frame& b) { return a.line == b.line && a.path == b.path; };
  const auto [ours, theirs] = std::mismatch(frames_[one].rbegin(), frames_[one].rend(), frames_[other].rbegin(),
                                            frames_[other].rend(), same_line);
  return ours != frames_[one].rend() && theirs != frames_[other].rend() && ours->path == theirs->path &&
         ours->function == theirs->function && ours->line < theirs->line;
}

StackId StacksBySite::of(const Origin& origin, StackDetail detail) {
  if (origin.site >= known_.size()) known_.resize(std::size_t{origin.site} + 1);
  for (const auto& [call, known_detail, stack] : known_[origin.site])
    if (call == origin.call && known_detail == detail) return stack;
  const StackId stack = table_.id_of(origin.call->name, resolve_(origin.site), detail);
  known_[origin.site].emplace_back(origin.call, detail, stack);
  return stack;
}

trace::Contents each_call(const Recording& recording, StackTable& stacks,
                          const std::function<void(const Event&, StackId, std::int64_t)>& visit) {
  const auto events = replay::open_trace(recording.trace);
  StacksBySite by_site(stacks, [&](SiteId site) { return events->contents().sites.at(site); });
  std::vector<std::int64_t> calls(events->contents().machine.node_of.size());
  while (const Event* event = events->next()) {
    if (event->call->action == Action::Touch) continue;
    std::int64_t& count = calls.at(static_cast<std::size_t>(event->rank));
    if (event->phase == Phase::Enter)
      visit(*event, by_site.of(origin_of(*event)), ++count);
    else if (Activity::is_empty_poll(*event))
      --count;
  }
  return events->contents();
}

CallCounts::CallCounts(Recording of, StackTable& stacks) : recording(std::move(of)) {
  const trace::Contents contents =
      each_call(recording, stacks, [&](const Event& event, StackId stack, std::int64_t now) {
        ++calls;
        if (event.call->timing == Timing::Polling) return;
        ranks.resize(std::max(ranks.size(), static_cast<std::size_t>(event.rank) + 1));
        Stack& seen = ranks[static_cast<std::size_t>(event.rank)][stack];
        if (seen.count++ == 0) seen.first = now;
        seen.last = now;
        if (!event.call->sends() || event.send.peer == kNoPeer) return;
        std::int64_t& largest = largest_send[stack];
        largest = std::max(largest, event.send.bytes());
      });
  ranks.resize(contents.machine.node_of.size());
  finished = contents.end.type == trace::End::kFinished;
}

} // namespace headroom::forecast
