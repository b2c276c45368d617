#include "replay.hpp"

#include "binding_overflow.hpp"
#include "fit.hpp"
#include "sim/core/judging/without_limits.hpp"

#include <fmt/core.h>

#include <thread>

namespace headroom::replay {
namespace {

Machine machine_of(const trace::Contents& recorded, const MachineOverrides& changes) {
  Machine machine = changes.machine.value_or(recorded.machine);
  if (changes.node.ranks && !changes.machine) {
    machine = {{}, {}, recorded.machine.nics_per_node};
    for (Rank rank = 0; rank < recorded.machine.ranks(); ++rank) {
      machine.node_of.push_back(rank / *changes.node.ranks);
      if (rank % *changes.node.ranks != 0) continue;
      machine.nodes.push_back(recorded.machine.nodes.front());
      machine.nodes.back().name = fmt::format("node-{}", machine.node_of.back());
    }
  }
  changes.node.apply_to(machine);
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
    if (!contents.is_real_job || !touched) continue;
    finding.certainty = Certainty::Conditional;
    finding.notes.emplace_back("this assumes that the program touches every page of its shared windows: a trace of a "
                               "real job does not say which");
  }
}

bool has_waiting_rank(Schedule& schedule, int ranks) {
  for (Rank rank = 0; rank < ranks; ++rank)
    if (schedule.holds(rank) || is_blocked(schedule.judge().state(), rank)) return true;
  return false;
}

/// Whether no rank could go on under this profile, whatever the rest of a cut trace held, and some rank wants to.
bool stands_still(Schedule& schedule, int ranks) { return schedule.is_stuck() && has_waiting_rank(schedule, ranks); }

class Replay {
 public:
  Replay(trace::Sequence& events, std::vector<Profile> profiles, const MachineOverrides& changes,
         const std::vector<RunObserver*>& observers)
      : events_(events), contents_(events.contents()), machine_(machine_of(contents_, changes)),
        profiles_(without_invented(std::move(profiles), contents_.gaps)), no_limits_(without_limits(profiles_.front())),
        no_caps_(without_caps(machine_)), unlimited_run_(no_limits_, no_caps_, resolver(contents_.sites), false),
        judges_(profiles_, machine_, resolver(sites_),
                {.observers = observers,
                 .threads = std::thread::hardware_concurrency(),
                 .keeps_local_peaks = changes.keeps_local_peaks}) {}

  Report run(const VerdictReviser& revise) {
    for (std::array<EventBatch, 2> batches; !is_read_ || !batches[0].empty(); std::swap(batches[0], batches[1])) {
      sites_.insert(sites_.end(), contents_.sites.begin() + std::ssize(sites_), contents_.sites.end());
      judges_.process(batches[0], [&] { read(batches[1]); });
    }
    Report report{Report::Mode::Replay, contents_.command, machine_.ranks(), static_cast<int>(machine_.nodes.size())};
    report.notes = contents_.notes;
    if (splits_by_node_)
      report.notes.emplace_back("the program splits ranks by node; those communicators keep their recorded members, "
                                "although the ranks are now placed otherwise");
    unlimited_run_.set_command(contents_.command);
    report.verdicts =
        judges_.conclude([&](Schedule& schedule) { return ending_under(schedule); }, unlimited_run_, revise);
    for (Verdict& verdict : report.verdicts) {
      admit_gaps(verdict, contents_);
      if (contents_.end.type == trace::End::kOverflow && verdict.outcome != Outcome::Limit)
        fail_in_binding(verdict, contents_.end);
      if (contents_.is_real_job && verdict.outcome == Outcome::Incomplete) explain_death(verdict);
    }
    return report;
  }

 private:
  static SiteResolver resolver(const std::vector<Site>& sites) {
    return [&sites](SiteId site) { return sites.at(site); };
  }

  /// A trace does not say when a receiver took its messages in. If the job stopped inside a send that has no room left
  /// when its receiver is late, then it was.
  void explain_death(Verdict& verdict) const {
    const RunState& state = unlimited_run_.state();
    for (Finding& finding : verdict.findings) {
      const auto open = state.calls_of(finding.rank);
      if (!finding.late || !finding.limit || finding.owner || finding.in_use < *finding.limit - *finding.limit / 100 ||
          open.empty() || open.back().event.call->name != finding.call ||
          contents_.sites.at(open.back().event.site) != finding.site)
        continue;
      Finding death = finding;
      death.severity = Severity::Failure;
      death.kind = FindingKind::Exhausted;
      death.certainty = Certainty::Conditional;
      death.effect = Effect::Abort;
      death.call_index = state.activities[death.rank].latest.index;
      death.summary = fmt::format("{} runs out of {}", death.call, death.resource);
      death.holders.front().count = death.in_use = *finding.limit;
      death.notes.push_back(fmt::format("the job stopped inside this call; this assumes that rank {} had fallen behind "
                                        "by then, which the trace does not show",
                                        finding.late->rank));
      death.late.reset();
      verdict.outcome = Outcome::Limit;
      verdict.ending = {Ending::Type::Limit, fmt::format("rank {}: {}", death.rank, death.summary), death.rank,
                        death.call, death.site};
      verdict.findings = {std::move(death)};
      return;
    }
  }

  void read(EventBatch& batch) {
    batch.clear();
    Event regrouped;
    while (!is_read_ && !batch.is_full()) {
      const Event* read = events_.next();
      is_read_ = read == nullptr;
      if (is_read_) continue;
      if (auto split = view::Split::of(*read); split.color == kNodeColor && is_moved_) {
        split.color = contents_.machine.node(read->rank);
        split.store_in(regrouped = *read);
        read = &regrouped;
        splits_by_node_ = true;
      }
      const Event& event = *read;
      has_threads_ = has_threads_ || (event.thread != 0 && event.call->kind != Kind::Memory);
      check_fit(event, unlimited_run_.state());
      unlimited_run_.process(event);
      Notifications& notifications = unlimited_run_.state().notifications;
      batch.add(event, notifications.wildcard_matches);
      notifications.clear();
      is_read_ = unlimited_run_.is_over();
    }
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
    if (type == Ending::Type::Deadlock ? has_waiting_rank(schedule, machine_.ranks())
                                       : stands_still(schedule, machine_.ranks()))
      return {Ending::Type::Deadlock};
    return may_have_hung ? ending : Ending{Ending::Type::Cut, "the recorded run ended in a deadlock"};
  }

  trace::Sequence& events_;
  const trace::Contents& contents_;
  const Machine machine_;
  const std::vector<Profile> profiles_;
  const Profile no_limits_;
  const Machine no_caps_;
  Judge unlimited_run_;
  std::vector<Site> sites_; ///< Those that the judges may look at while the reader adds more to its own.
  MultiProfileJudge judges_;
  bool is_read_ = false;
  bool is_moved_ = machine_.node_of != contents_.machine.node_of;
  bool splits_by_node_ = false;
  bool has_threads_ = false;
};

} // namespace

Report replay(trace::Sequence& events, std::vector<Profile> profiles, const MachineOverrides& changes,
              const std::vector<RunObserver*>& observers, const VerdictReviser& revise) {
  Replay replay(events, std::move(profiles), changes, observers);
  Report report = replay.run(revise);
  for (RunObserver* observer : observers) observer->output = observer->conclude(report);
  return report;
}

} // namespace headroom::replay
