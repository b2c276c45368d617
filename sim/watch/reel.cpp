#include "reel.hpp"

#include "models/api/slots.hpp"
#include "shown.hpp"
#include "sim/core/diagnosis/waiting.hpp"

namespace headroom::watch {
namespace {

constexpr std::size_t kMostListed = 10;
constexpr std::size_t kMostSamples = 500;
/// Judges hear their events in batches, so one may be nearly this many calls ahead of another that has not stopped.
constexpr std::int64_t kMostLead = 10'000;

} // namespace

Reel::Reel(Judge& judge, std::vector<Rank> ranks, std::int64_t from)
    : judge_(judge), ranks_(std::move(ranks)), from_(from), slots_(ranks_.size()) {
  for (const Rank rank : ranks_)
    if (const int node = judge.machine().node(rank); std::ranges::count(nodes_, node) == 0) nodes_.push_back(node);
  judge.observe([this](const Event& event) { on_event(event); });
}

void Reel::on_event(const Event& event) {
  if (stopped_) return;
  stopped_ = judge_.is_dying() || judge_.is_over();
  const bool is_step = stopped_ || (is_call(event) && shows(event.rank));
  if (is_step) {
    latest_.push_back({.number = ++calls_, .rank = event.rank, .call = origin_of(event)});
    retire_all_but(other_ != nullptr ? kMostLead : kStretch);
  }
  if (refused_at_ == 0 && judge_.state().notifications.refused) refused_at_ = calls_;
  bool changed = is_step || shows(event.rank) || event.call->action == Action::Construct;
  post_.update(
      judge_.state().notifications,
      [&](const Message& message) {
        const bool matters = shows(message.source) || shows(message.destination);
        changed = changed || matters;
        return matters;
      },
      [&](const Message& message) {
        changed = true;
        if (!latest_.empty() && latest_.back().received.size() < kMostListed)
          latest_.back().received.push_back(message);
      });
  follow_segments(event);
  if (changed && !latest_.empty()) take(latest_.back(), event);
}

void Reel::follow_segments(const Event& event) {
  const Call& call = *event.call;
  if ((call.kind != Kind::Window && call.action != Action::Touch) || judge_.state().notifications.refused) return;
  const ObjectRecord* window = judge_.state().objects.find(event.rank, call.kind == Kind::Window ? event.handle : event.on);
  if (window == nullptr || window->origin.call == nullptr || window->origin.call->form != Form::Shared) return;
  auto& segments = segments_[judge_.machine().node(event.rank)];
  if (call.action == Action::Construct && event.phase == Phase::Complete) {
    segments.try_emplace(window->serial, Segment{window->origin}).first->second.size += window->size;
  } else if (call.action == Action::Touch && event.phase == Phase::Enter) {
    if (const auto found = segments.find(window->serial); found != segments.end()) found->second.touched += event.size;
  } else if (call.action == Action::Free && judge_.state().can_finish(judge_.state().calls_of(event.rank).back())) {
    for (auto& [node, others] : segments_) others.erase(window->serial);
  }
}

void Reel::take(Still& still, const Event& event) {
  const ResourceAccount* ids = judge_.accounts().find("context-ids");
  still.ranks.clear();
  auto slots = slots_.begin();
  for (const Rank rank : ranks_) {
    if (ids != nullptr && judge_.slot_map() != nullptr &&
        (slots->in_use != ids->in_use(rank) || event.call->action == Action::Construct))
      *slots = {ids->in_use(rank), std::make_shared<std::string>(judge_.slot_map()->slots(rank, kMostSlots))};
    still.ranks.emplace_back(state_of(rank)).slots = slots++->text;
  }

  still.nodes.clear();
  for (const int node : nodes_) {
    const auto& segments = segments_[node];
    NodeState& state = still.nodes.emplace_back(NodeState{levels_of(Scope::Node, node), {}, segments.size()});
    const auto listed = static_cast<std::ptrdiff_t>(std::min(segments.size(), kMostListed));
    for (auto entry = std::prev(segments.end(), listed); entry != segments.end(); ++entry)
      state.segments.push_back(entry->second);
  }

  still.in_flight.clear();
  still.all_in_flight = post_.waiting().size();
  for (const auto& [place, message] : post_.waiting()) {
    if (still.in_flight.size() == kMostListed) break;
    still.in_flight.push_back(message);
  }
}

RankState Reel::state_of(Rank rank) const {
  using enum RankState::Doing;
  const RunState& run = judge_.state();
  RankState state{.call = run.activities[rank].latest.origin, .levels = levels_of(Scope::Rank, rank)};
  if (const auto open = run.calls_of(rank); !open.empty()) {
    state.call = origin_of(open.back().event);
    state.doing = run.can_finish(open.back()) ? Inside : Waits;
    if (state.doing == Waits) state.wait = wait_in(open.back(), run);
  }
  if (judge_.is_out(rank)) state.doing = Struck;
  return state;
}

std::vector<Level> Reel::levels_of(Scope scope, int owner) const {
  std::vector<Level> levels;
  for (const ResourceAccount& book : judge_.accounts().all()) {
    if (book.resource().scope != scope || !is_worth_showing(book, owner)) continue;
    Level& level = levels.emplace_back(Level{&book, book.in_use(owner), book.limit(owner).value});
    for (const Holding& holding : book.balance(owner).holdings)
      if (holding.amount > 0) level.holders.emplace_back(holding.claim, holding.amount);
  }
  return levels;
}

void Reel::retire_all_but(std::int64_t count) {
  for (; std::ssize(latest_) > count; latest_.pop_front()) retire(std::move(latest_.front()));
}

void Reel::retire(Still still) {
  const auto within = [&](std::int64_t first, std::int64_t count) {
    return still.number >= first && still.number - first < count;
  };
  const auto leads_to = [&](std::int64_t end) { return within(end - kStretch / 2 + 1, kStretch / 2); };
  if (within(from_, kStretch) || leads_to(refused_at_) ||
      (other_ != nullptr && leads_to(other_->calls_) && std::ssize(chosen_) < 2 * kStretch)) {
    chosen_.push_back(std::move(still));
  } else if ((still.number - 1) % stride_ == 0) {
    samples_.push_back(std::move(still));
    if (samples_.size() <= kMostSamples) return;
    stride_ *= 2;
    std::erase_if(samples_, [&](const Still& sample) { return (sample.number - 1) % stride_ != 0; });
  }
}

std::vector<const Still*> Reel::stills() {
  retire_all_but(kStretch);
  std::vector<const Still*> all;
  for (const Still& still : chosen_) all.push_back(&still);
  for (const Still& still : samples_) all.push_back(&still);
  for (const Still& still : latest_) all.push_back(&still);
  std::ranges::sort(all, {}, &Still::number);
  return all;
}

} // namespace headroom::watch
