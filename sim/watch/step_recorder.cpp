#include "step_recorder.hpp"

#include "filters.hpp"
#include "models/api/slots.hpp"
#include "sim/core/diagnosis/waiting.hpp"
#include "sim/core/support/invariant.hpp"

namespace headroom::watch {
namespace {

constexpr std::size_t kMostListed = 10;
constexpr std::size_t kMostSamples = 500;
/// Judges get their events in batches, so one may be nearly this many calls ahead of another that has not stopped.
constexpr std::int64_t kMostLead = 10'000;

} // namespace

StepRecorder::StepRecorder(Judge& judge, std::vector<Rank> ranks, std::int64_t from)
    : judge_(judge), ranks_(std::move(ranks)), from_(from), slots_(ranks_.size()) {
  const Machine& machine = judge.machine();
  HEADROOM_INVARIANT(std::ranges::is_sorted(ranks_) && (ranks_.empty() || ranks_.back() < machine.ranks()),
                     "the shown ranks are ascending, and all in the job");
  for (const Rank rank : ranks_) {
    const int node = machine.node(rank);
    if (!nics_.contains(node)) nodes_.push_back(node);
    nics_[node].insert(machine.owner(Scope::Nic, rank));
  }
  judge.observe([this](const Event& event) { on_event(event); });
}

void StepRecorder::on_event(const Event& event) {
  if (stopped_) return;
  stopped_ = judge_.is_dying() || judge_.is_over();
  const bool is_first_refusal = refused_at_ == 0 && judge_.state().notifications.refused;
  const bool is_step = stopped_ || (shows(event.rank) ? is_call(event) : is_first_refusal);
  if (is_step) {
    latest_.push_back({.number = ++calls_, .rank = event.rank, .call = origin_of(event)});
    trim_latest_to(other_ != nullptr ? kMostLead : kConsecutiveSteps);
  }
  if (is_first_refusal) refused_at_ = calls_;
  bool changed = is_step || shows(event.rank) || event.call->action == Action::Construct;
  messages_.update(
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
  if (is_step) add_failing_rank(latest_.back());
}

void StepRecorder::follow_segments(const Event& event) {
  const Call& call = *event.call;
  if ((call.kind != Kind::Window && call.action != Action::Touch) || judge_.state().notifications.refused) return;
  const ObjectRecord* window =
      judge_.state().objects.find(event.rank, call.kind == Kind::Window ? event.handle : event.on);
  if (window == nullptr || window->origin.call == nullptr || window->origin.call->form != Form::Shared) return;
  auto& segments = segments_[judge_.machine().node(event.rank)];
  if (call.action == Action::Construct && event.phase == Phase::Complete) {
    segments.try_emplace(window->serial, SegmentSnapshot{window->origin}).first->second.size += window->size;
  } else if (call.action == Action::Touch && event.phase == Phase::Enter) {
    if (const auto found = segments.find(window->serial); found != segments.end()) found->second.touched += event.size;
  } else if (call.action == Action::Free && can_return(judge_.state(), judge_.state().calls_of(event.rank).back())) {
    for (auto& [node, others] : segments_) others.erase(window->serial);
  }
}

void StepRecorder::take(StepSnapshot& snapshot, const Event& event) {
  const ResourceAccount* ids = judge_.accounts().find("context-ids");
  snapshot.ranks.clear();
  auto slots = slots_.begin();
  for (const Rank rank : ranks_) {
    if (ids != nullptr && judge_.slot_map() != nullptr &&
        (slots->in_use != ids->in_use(rank) || event.call->action == Action::Construct))
      *slots = {ids->in_use(rank), std::make_shared<std::string>(judge_.slot_map()->slots(rank, kMostSlots))};
    snapshot.ranks.emplace_back(state_of(rank)).slots = slots++->text;
  }

  snapshot.nodes.clear();
  for (const int node : nodes_) snapshot.nodes.push_back(node_state(node));
  snapshot.in_flight.clear();
  snapshot.all_in_flight = messages_.waiting().size();
  for (const auto& [place, message] : messages_.waiting()) {
    if (snapshot.in_flight.size() == kMostListed) break;
    snapshot.in_flight.push_back(message);
  }
}

void StepRecorder::add_failing_rank(StepSnapshot& snapshot) {
  const Machine& machine = judge_.machine();
  // The call that ends the job can be another rank's: the last to enter a collective, or a sender.
  for (Rank rank = 0; stopped_ && rank < machine.ranks() && !judge_.has_no_calls_left(snapshot.rank); ++rank)
    if (judge_.has_no_calls_left(rank) && !shows(rank)) snapshot.failing_rank = snapshot.failing_rank.value_or(rank);
  if (!shows(snapshot.rank)) snapshot.failing_rank = snapshot.failing_rank.value_or(snapshot.rank);
  if (!snapshot.failing_rank) return;
  snapshot.other_rank = state_of(*snapshot.failing_rank);
  const int node = machine.node(*snapshot.failing_rank);
  if (nics_.contains(node)) return;
  nics_[node].insert(machine.owner(Scope::Nic, *snapshot.failing_rank));
  snapshot.other_node = node_state(node);
  nics_.erase(node);
}

RankSnapshot StepRecorder::state_of(Rank rank) const {
  using enum RankStatus;
  const RunState& run = judge_.state();
  RankSnapshot state{.call = run.activities[rank].latest.origin};
  add_resources(Scope::Rank, rank, state.resources);
  if (const auto open = run.calls_of(rank); !open.empty()) {
    state.call = origin_of(open.back().event);
    state.status = can_return(run, open.back()) ? Inside : Waits;
    if (state.status == Waits) state.wait = wait_in(open.back(), run);
  }
  if (judge_.has_no_calls_left(rank)) state.status = Failed;
  return state;
}

NodeSnapshot StepRecorder::node_state(int node) {
  const auto& segments = segments_[node];
  NodeSnapshot state{.all_segments = segments.size()};
  add_resources(Scope::Node, node, state.resources);
  for (const int nic : nics_.at(node)) add_resources(Scope::Nic, nic, state.resources);
  const auto listed = static_cast<std::ptrdiff_t>(std::min(segments.size(), kMostListed));
  for (auto entry = std::prev(segments.end(), listed); entry != segments.end(); ++entry)
    state.segments.push_back(entry->second);
  return state;
}

void StepRecorder::add_resources(Scope scope, int whole, std::vector<ResourceSnapshot>& resources) const {
  for (const ResourceAccount& account : judge_.accounts().all()) {
    if (account.resource().scope != scope) continue;
    // Of a supply in several parts, the fullest is shown.
    int owner = whole * account.parts();
    for (int part = owner + 1; part < (whole + 1) * account.parts(); ++part)
      if (account.in_use(part) > account.in_use(owner)) owner = part;
    if (!is_worth_showing(account, owner)) continue;
    ResourceSnapshot& use =
        resources.emplace_back(ResourceSnapshot{&account, owner, account.in_use(owner), account.limit(owner).value});
    for (const Holding& holding : account.balance(owner).holdings)
      if (holding.amount > 0) use.holders.emplace_back(holding.claim, holding.amount);
  }
}

void StepRecorder::trim_latest_to(std::int64_t count) {
  for (; std::ssize(latest_) > count; latest_.pop_front()) keep_or_drop(std::move(latest_.front()));
}

void StepRecorder::keep_or_drop(StepSnapshot snapshot) {
  const auto within = [&](std::int64_t first, std::int64_t count) {
    return snapshot.number >= first && snapshot.number - first < count;
  };
  const auto leads_to = [&](std::int64_t end) {
    return within(end - kConsecutiveSteps / 2 + 1, kConsecutiveSteps / 2);
  };
  if (within(from_, kConsecutiveSteps) || leads_to(refused_at_) ||
      (other_ != nullptr && leads_to(other_->calls_) && std::ssize(chosen_) < 2 * kConsecutiveSteps)) {
    chosen_.push_back(std::move(snapshot));
  } else if ((snapshot.number - 1) % stride_ == 0) {
    samples_.push_back(std::move(snapshot));
    if (samples_.size() <= kMostSamples) return;
    stride_ *= 2;
    std::erase_if(samples_, [&](const StepSnapshot& sample) { return (sample.number - 1) % stride_ != 0; });
  }
}

std::vector<const StepSnapshot*> StepRecorder::snapshots() {
  trim_latest_to(kConsecutiveSteps);
  std::vector<const StepSnapshot*> all;
  for (const StepSnapshot& snapshot : chosen_) all.push_back(&snapshot);
  for (const StepSnapshot& snapshot : samples_) all.push_back(&snapshot);
  for (const StepSnapshot& snapshot : latest_) all.push_back(&snapshot);
  std::ranges::sort(all, {}, &StepSnapshot::number);
  return all;
}

} // namespace headroom::watch
