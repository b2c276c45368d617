#include "exposures.hpp"

#include "sim/core/order/ordering.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>

#include <algorithm>

namespace headroom {
namespace {

using Part = Exposure::Part;
using Place = Backlog::Place;

constexpr std::int64_t kFewestUnheld = 8; // Messages. Fewer show no pattern.
constexpr std::int64_t kUnstatedRounds =
    32; // A shorter loop is set-up or output, unless the command line gives its length.

/// Most of its messages came after the last time that their sender heard of the receiver.
bool ends_far_ahead(const Flow& flow) { return flow.sent >= kFewestUnheld && 3 * flow.lead > 2 * flow.sent; }

/// Whether the flow's messages come from the loop that a longer run would make longer.
bool is_in_repeating_part(const Flow& flow, RunEvidence& run) {
  const Phases& phases = run.phases(flow.source);
  const Loop* loop = phases.loop_at(flow.sending.last);
  if (loop == nullptr || 2 * (flow.sending.last - flow.sending.first) < loop->last - loop->first) return false;
  if (loop->is_on_command_line) return true;
  const auto is_rival = [&](const Loop& other) {
    if (&other == loop || !other.communicates) return false;
    // A loop of one or two calls after a flood only receives it, or waits for it.
    const bool ends_it = other.sites <= 2 && other.first > loop->last && other.rounds == loop->rounds;
    if (other.is_on_command_line || ends_it) return other.is_on_command_line;
    return other.calls() > loop->calls() || (other.first > loop->last && other.rounds >= kUnstatedRounds);
  };
  return loop->most_rounds >= kUnstatedRounds && std::ranges::none_of(phases.loops, is_rival);
}

/// Whether the flow goes on until late in its sender's longest loop, as messages of the set-up or the ending do not.
bool lasts(const Flow& flow, RunEvidence& run) {
  const std::vector<Loop>& loops = run.phases(flow.source).loops;
  const auto main = std::ranges::max_element(
      loops, {}, [](const Loop& loop) { return std::pair(loop.is_on_command_line, loop.calls()); });
  return flow.received >= 2 && main != loops.end() && main->contains(flow.sending.last) &&
         flow.sending.last >= main->first + main->calls() / 2;
}

/// A rank in a wide ring is held back by its receiver, although a short run ends before that shows. So is one that
/// waits for an acknowledgement of a message from long before. Both lie on a circle of flows that go on at the same
/// time.
class Circles {
 public:
  Circles(const Ordering& order, std::size_t ranks, RunEvidence& run)
      : component_(ranks), heard_(ranks), heard_from_(ranks) {
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> waits_for(ranks);
    const auto each_wait = [&](auto visit) {
      for (const Flow& flow : order.flows()) {
        if (!lasts(flow, run)) continue;
        visit(std::size_t(flow.source), flow.sending, std::size_t(flow.destination), flow.receiving);
        if (flow.rendezvous >= 2 && flow.waited >= 2 && !ends_far_ahead(flow))
          visit(std::size_t(flow.destination), flow.receiving, std::size_t(flow.source), flow.sending);
      }
    };
    each_wait([&](std::size_t from, CallRange, std::size_t to, CallRange) { boost::add_edge(to, from, waits_for); });
    boost::strong_components(
        waits_for, boost::make_iterator_property_map(component_.begin(), get(boost::vertex_index, waits_for)));
    each_wait([&](std::size_t from, CallRange told, std::size_t to, CallRange heard) {
      if (component_[from] != component_[to]) return;
      heard_from_[from].push_back(told);
      heard_[to].push_back(heard);
    });
  }

  [[nodiscard]] bool hold_back(const Flow& flow) const {
    const auto sender = static_cast<std::size_t>(flow.source);
    const auto receiver = static_cast<std::size_t>(flow.destination);
    const auto during = [](const std::vector<CallRange>& ranges, CallRange range) {
      range.first += (range.last - range.first) / 2;
      return std::ranges::any_of(ranges, [&](const CallRange& other) { return other.overlaps(range); });
    };
    return component_[sender] == component_[receiver] && during(heard_[sender], flow.sending) &&
           std::ranges::any_of(heard_from_[receiver],
                               [&](const CallRange& told) { return told.overlaps(flow.receiving); });
  }

 private:
  std::vector<int> component_;
  std::vector<std::vector<CallRange>> heard_;      ///< By rank: when it waited for others of its component,
  std::vector<std::vector<CallRange>> heard_from_; ///< and when it made the calls that they waited for.
};

class ExposureFinder {
 public:
  ExposureFinder(const Ordering& order, RunEvidence& run)
      : order_(order), run_(run), ranks_(run.state.activities.ranks.size()) {}

  std::vector<Exposure> find() {
    std::vector<std::vector<const Flow*>> incoming(ranks_);
    for (const Flow& flow : order_.flows()) incoming[static_cast<std::size_t>(flow.destination)].push_back(&flow);
    for (Rank rank = 0; rank < std::ssize(incoming); ++rank) {
      add_early_messages(rank, incoming[static_cast<std::size_t>(rank)]);
      add_unwaited_sends(rank);
      add_buffered_sends(rank);
    }
    return std::move(found_);
  }

 private:
  bool is_on_circle(const Flow& flow) {
    if (!circles_) circles_.emplace(order_, ranks_, run_);
    return circles_->hold_back(flow);
  }

  /// `messages` are those of the flow's lead that are in the place in question.
  bool grows(const Flow& flow, std::int64_t messages) {
    if ((!ends_far_ahead(flow) && !flow.drifts()) || 2 * messages < flow.lead || !is_in_repeating_part(flow, run_))
      return false;
    // A sender that polls and goes on hears from its circle, but does not wait for it.
    return flow.drifts() || !order_.of(flow.source).optional_polls.empty() || !is_on_circle(flow);
  }

  void add(Exposure exposure) {
    if (exposure.parts.empty()) return;
    std::ranges::stable_sort(exposure.parts, std::greater{}, [](const Part& part) {
      return std::pair(part.grows || part.bursts_grow, static_cast<double>(part.messages) * part.bursts);
    });
    const Flow& first = *exposure.parts.front().flow;
    exposure.is_upper_bound = !order_.follows_every_path() && ends_far_ahead(first) && is_on_circle(first);
    found_.push_back(std::move(exposure));
  }

  void add_early_messages(Rank rank, const std::vector<const Flow*>& flows) {
    const Backlog peak{Place::Receiver, order_.of(rank).early_messages.peak(), order_.of(rank).early_bytes.peak()};
    if (peak.messages == 0) return;
    Exposure growing{Place::Receiver, rank};
    // Messages that are never received are a leak under any timing.
    for (const Flow* flow : flows)
      if (2 * flow->received >= flow->sent && grows(*flow, peak.messages))
        growing.parts.push_back({flow, flow->lead, true});
    add(std::move(growing));
    const Flow* longest = *std::ranges::max_element(flows, {}, &Flow::longest_lead);
    add({Place::Receiver, rank, {{longest, std::min(longest->longest_lead, peak.messages)}}, peak});
  }

  void add_unwaited_sends(Rank rank) {
    Exposure exposure{Place::Sender, rank};
    for (const auto& [key, flow] : order_.of(rank).flows) {
      if (flow->most_unwaited <= 1 || !flow->is_mostly_eager() || flow->origin.call->form == Form::Buffered) continue;
      Part& part = exposure.parts.emplace_back(Part{flow, flow->most_unwaited, grows(*flow, flow->most_unwaited)});
      if (part.grows || flow->most_open <= 2 * flow->most_unwaited) continue;
      part.bursts = static_cast<double>(flow->most_open) / static_cast<double>(flow->most_unwaited);
      part.bursts_grow = 3 * flow->most_open > 2 * flow->sent && is_in_repeating_part(*flow, run_);
    }
    exposure.peak = Backlog{Place::Sender, order_.of(rank).most_open_sends};
    add(std::move(exposure));
  }

  void add_buffered_sends(Rank rank) {
    const BufferedPeak& peak = order_.of(rank).buffered_peak;
    Exposure exposure{.place = Place::AttachedBuffer, .owner = rank, .buffer = peak.buffer};
    // A buffer that just holds all the messages of the run was most likely sized for them, and grows with the run.
    const bool is_sized_for_run = peak.fullness > 0.9 && peak.fullness <= 1;
    for (const auto [flow, messages] : peak.parts)
      exposure.parts.push_back({flow, messages, !is_sized_for_run && grows(*flow, messages)});
    add(std::move(exposure));
  }

  const Ordering& order_;
  RunEvidence& run_;
  std::size_t ranks_;
  std::optional<Circles> circles_;
  std::vector<Exposure> found_;
};

} // namespace

std::vector<Exposure> exposures_of(RunEvidence& run) {
  return run.state.order ? ExposureFinder(*run.state.order, run).find() : std::vector<Exposure>{};
}

} // namespace headroom
