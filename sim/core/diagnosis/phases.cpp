#include "phases.hpp"

namespace headroom {
namespace {

using Span = Activity::Span;

/// A site that ran in two far-apart places would join all the loops between them.
bool repeats(const Span& site) { return site.count >= 3 && 3 * site.longest_gap <= 2 * (site.last - site.first); }

Loop loop_of(std::span<const Span> sites, std::int64_t last, std::span<const std::int64_t> stated_numbers) {
  Loop loop{.first = sites.front().first, .last = last, .sites = std::ssize(sites)};
  std::int64_t longest = 0;
  for (const Span& site : sites) longest = std::max(longest, site.last - site.first);
  std::vector<std::int64_t> counts;
  for (const Span& site : sites) {
    loop.communicates = loop.communicates || site.waits_for_data;
    if (2 * (site.last - site.first) < longest) continue;
    counts.push_back(site.count);
    loop.is_on_command_line = loop.is_on_command_line || std::ranges::count(stated_numbers, site.count) > 0;
  }
  std::ranges::sort(counts);
  loop.rounds = counts[counts.size() / 2];
  loop.most_rounds = counts.back();
  return loop;
}

} // namespace

const Loop* Phases::loop_at(std::int64_t call) const {
  const auto loop = std::ranges::lower_bound(loops, call, {}, &Loop::last);
  return loop != loops.end() && loop->contains(call) ? &*loop : nullptr;
}

Phases phases_of(const Activity& activity, std::span<const std::int64_t> stated_numbers) {
  Phases phases{{}, activity.spans()};
  std::vector<Span>& sites = phases.repeating;
  std::erase_if(sites, [&](const Span& site) {
    return !repeats(site) || (activity.finalizing && site.first > activity.finalize_call);
  });
  std::ranges::sort(sites, {}, &Span::first);
  for (auto from = sites.begin(), to = from; from != sites.end(); from = to) {
    std::int64_t last = from->last;
    for (; to != sites.end() && to->first <= last; ++to) last = std::max(last, to->last);
    phases.loops.push_back(loop_of({from, to}, last, stated_numbers));
  }
  return phases;
}

} // namespace headroom
