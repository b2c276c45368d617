#include "replay.hpp"

#include "fit.hpp"
#include "sim/core/schedule.hpp"
#include "sim/core/without_limits.hpp"
#include "sweep.hpp"

#include <fmt/core.h>

#include <atomic>
#include <future>

namespace headroom::replay {
namespace {

constexpr std::size_t kBatchEvents = 1 << 14;
constexpr std::size_t kBatchListEntries = 1 << 20;

Machine machine_of(const trace::Contents& recorded, const Changes& changes) {
  Machine machine = changes.machine.value_or(recorded.machine);
  if (changes.ranks_per_node && !changes.machine) {
    machine = {};
    for (Rank rank = 0; rank < recorded.machine.ranks(); ++rank) {
      machine.node_of.push_back(rank / *changes.ranks_per_node);
      if (rank % *changes.ranks_per_node != 0) continue;
      machine.nodes.push_back(recorded.machine.nodes.front());
      machine.nodes.back().name = fmt::format("node-{}", machine.node_of.back());
    }
  }
  for (Node& node : machine.nodes) {
    if (changes.node_memory) node.memory = {.value = changes.node_memory, .known = true, .evidence = "--node-memory"};
    if (changes.shm_size) node.shared_memory = {.value = changes.shm_size, .known = true, .evidence = "--shm-size"};
  }
  return machine;
}

std::vector<Profile> without_invented(std::vector<Profile> profiles, const std::vector<trace::Gap>& gaps) {
  for (Profile& profile : profiles)
    for (Profile::Choice& model : profile.models)
      for (const trace::Gap& gap : gaps)
        if (gap.invented && gap.resource == model.type->name) model.settings = {};
  return profiles;
}

void admit_gaps(Verdict& verdict, const trace::Contents& contents) {
  for (const trace::Gap& gap : contents.gaps) {
    std::erase_if(verdict.unjudged, [&](const Unjudged& other) { return other.resource == gap.resource; });
    verdict.unjudged.push_back({gap.resource, gap.why});
    if (!gap.invented) continue;
    std::erase_if(verdict.resources, [&](const ResourceUse& use) { return use.resource == gap.resource; });
    std::erase_if(verdict.findings, [&](const Finding& finding) {
      return finding.resource == gap.resource && finding.severity != Severity::Failure;
    });
  }
  for (Finding& finding : verdict.findings) {
    const bool touched = finding.call == "MPI_Win_allocate_shared" && finding.severity == Severity::Failure &&
                         finding.scope == Scope::Node &&
                         (finding.effect == Effect::Fault || finding.effect == Effect::Kill);
    if (!contents.assumes_touches || !touched) continue;
    finding.certainty = Certainty::Conditional;
    finding.notes.emplace_back("this assumes that the program touches every page of its shared windows: a trace of a "
                               "real job does not say which");
  }
}

/// Whether no rank could go on under this profile, whatever the rest of a cut trace held.
bool stands_still(Schedule& schedule, int ranks) {
  const RunState& state = schedule.judge().state();
  bool stuck = false;
  for (Rank rank = 0; rank < ranks; ++rank) {
    const auto calls = state.calls_of(rank);
    const Call* latest = state.activities[rank].latest.origin.call;
    const bool blocked = schedule.holds(rank) || (!calls.empty() && !state.can_finish(calls.back()));
    if (!blocked && (latest == nullptr || latest->action != Action::Finalize)) return false;
    stuck = stuck || blocked;
  }
  return stuck;
}

class Replay {
 public:
  Replay(trace::Sequence& events, std::vector<Profile> profiles, const Changes& changes)
      : events_(events), contents_(events.contents()), machine_(machine_of(contents_, changes)),
        profiles_(without_invented(std::move(profiles), contents_.gaps)), no_limits_(without_limits(profiles_.front())),
        no_caps_(without_caps(machine_)), hindsight_(no_limits_, no_caps_, resolver(), false) {
    for (const Profile& profile : profiles_) schedules_.emplace_back(profile, machine_, resolver());
  }

  Report run() {
    for (bool more = true; more;) {
      more = read_batch();
      for_each_schedule([&](std::size_t i) { feed(schedules_[i]); });
    }
    Report report{Report::Mode::Replay, contents_.command, machine_.ranks(), static_cast<int>(machine_.nodes.size())};
    report.notes = contents_.notes;
    if (splits_by_node_)
      report.notes.emplace_back("the program splits ranks by node; those communicators keep their recorded members, "
                                "although the ranks are now placed otherwise");
    for (Schedule& schedule : schedules_) {
      Verdict& verdict = report.verdicts.emplace_back(schedule.conclude(ending_under(schedule), &hindsight_));
      admit_gaps(verdict, contents_);
    }
    return report;
  }

 private:
  struct Entry {
    Event event;
    std::size_t list_start;
    std::size_t choices_end;
  };

  [[nodiscard]] SiteResolver resolver() const {
    return [&sites = contents_.sites](SiteId site) { return sites.at(site); };
  }

  bool read_batch() {
    batch_.clear();
    lists_.clear();
    choices_.clear();
    while (batch_.size() < kBatchEvents && lists_.size() < kBatchListEntries) {
      const Event* read = events_.next();
      if (read == nullptr) return false;
      if (sweep_.is_part(*read, hindsight_.state())) continue;
      Event event = *read;
      if (event.color == kNodeColor && is_moved_) {
        event.color = contents_.machine.node(event.rank);
        splits_by_node_ = true;
      }
      has_threads_ = has_threads_ || (event.thread != 0 && event.call->kind != Kind::Memory);
      check_fit(event, hindsight_.state());
      hindsight_.process(event);
      Signals& signals = hindsight_.state().signals;
      choices_.insert(choices_.end(), signals.choices.begin(), signals.choices.end());
      signals.clear();
      batch_.push_back({event, lists_.size(), choices_.size()});
      lists_.insert(lists_.end(), event.list.begin(), event.list.end());
      if (hindsight_.is_over()) return false;
    }
    return true;
  }

  void feed(Schedule& schedule) const {
    std::size_t chosen = 0;
    for (const auto& [stored, list_start, choices_end] : batch_) {
      if (schedule.is_over()) return;
      for (; chosen < choices_end; ++chosen) schedule.choose(choices_[chosen]);
      Event event = stored;
      event.list = std::span(lists_).subspan(list_start, stored.list.size());
      schedule.feed(event);
    }
  }

  template <class Work> void for_each_schedule(Work work) {
    std::atomic<std::size_t> next = 0;
    const auto share = [&] {
      for (std::size_t i = 0; (i = next++) < schedules_.size();) work(i);
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min<std::size_t>(std::thread::hardware_concurrency(), schedules_.size()))
      others.push_back(std::async(std::launch::async, share));
    share();
    for (std::future<void>& other : others) other.get();
  }

  Ending ending_under(Schedule& schedule) const {
    const trace::End& end = contents_.end;
    const Ending::Type type = named<Ending::Type>(end.type).value_or(Ending::Type::Cut);
    Ending ending{
        type == Ending::Type::Limit ? Ending::Type::Cut : type, end.message, end.rank, end.call, end.site, end.status};
    // A job that hung and was killed leaves a trace that merely stops. Another thread may always have gone on.
    const bool may_have_hung = end.type == trace::End::kCut && !has_threads_;
    if (!may_have_hung && type != Ending::Type::Deadlock) return ending;
    while (stands_still(schedule, machine_.ranks()) && schedule.unblock()) {
    }
    const RunState& state = schedule.judge().state();
    bool stuck = stands_still(schedule, machine_.ranks());
    for (Rank rank = 0; type == Ending::Type::Deadlock && rank < machine_.ranks(); ++rank)
      stuck = stuck || (!state.calls_of(rank).empty() && !state.can_finish(state.calls_of(rank).back()));
    if (stuck) return {Ending::Type::Deadlock};
    return may_have_hung ? ending : Ending{Ending::Type::Cut, "the recorded run ended in a deadlock"};
  }

  trace::Sequence& events_;
  const trace::Contents& contents_;
  const Machine machine_;
  const std::vector<Profile> profiles_;
  const Profile no_limits_;
  const Machine no_caps_;
  Judge hindsight_;
  Sweep sweep_;
  std::deque<Schedule> schedules_;
  std::vector<Entry> batch_;
  std::vector<std::int64_t> lists_;
  std::vector<Signals::Choice> choices_;
  bool is_moved_ = machine_.node_of != contents_.machine.node_of;
  bool splits_by_node_ = false;
  bool has_threads_ = false;
};

} // namespace

Report replay(trace::Sequence& events, std::vector<Profile> profiles, const Changes& changes) {
  return Replay(events, std::move(profiles), changes).run();
}

} // namespace headroom::replay
