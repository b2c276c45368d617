#include "multi_profile_judge.hpp"

#include "shared_schedule.hpp"

#include <algorithm>
#include <atomic>
#include <future>

namespace headroom {
namespace {

template <class Sink> std::function<void()> catch_up(Sink& sink, const EventHistory& history) {
  return [&] {
    history.replay([&](const EventBatch& batch) {
      batch.play(sink);
      return !sink.is_over();
    });
  };
}

} // namespace

MultiProfileJudge::MultiProfileJudge(const std::vector<Profile>& profiles, const Machine& machine, SiteResolver resolve,
                                     const Options& options)
    : profiles_(profiles), machine_(machine), resolve_(std::move(resolve)), options_(options) {
  if (profiles.size() == 1 || !options.observers.empty()) {
    for (const Profile& profile : profiles) prepared(own_schedules_.emplace_back(profile, machine, resolve_));
    for (RunObserver* observer : options.observers)
      for (Schedule& own_schedule : own_schedules_) observer->follow(own_schedule.judge());
    return;
  }
  history_.emplace(machine.ranks());
  trial_judge_.emplace(no_models_, machine, resolve_, false);
  for (const Profile& profile : profiles) partitions_.emplace_back(profile, *trial_judge_);
  // Neighbours are of one family, and have the most in common.
  std::vector<SharedSchedule::Members> shares(std::clamp<std::size_t>(options.threads, 1, profiles.size() / 2));
  for (std::size_t i = 0; i < profiles.size(); ++i)
    shares[i * shares.size() / profiles.size()].push_back(&partitions_[i]);
  for (const SharedSchedule::Members& members : shares)
    prepared(shared_schedules_.emplace_back(members, machine, resolve_));
  regroup();
}

Schedule& MultiProfileJudge::prepared(Schedule& schedule) const {
  if (options_.keeps_local_peaks) schedule.judge().keep_local_peaks();
  return schedule;
}

SharedSchedule& MultiProfileJudge::prepared(SharedSchedule& shared_schedule) const {
  prepared(shared_schedule.schedule());
  return shared_schedule;
}

MultiProfileJudge::~MultiProfileJudge() = default;

void MultiProfileJudge::process(const EventBatch& batch, const std::function<void()>& meanwhile) {
  Tasks tasks;
  for (SharedSchedule& shared_schedule : shared_schedules_) tasks.emplace_back([&] { batch.play(shared_schedule); });
  if (meanwhile) tasks.push_back(meanwhile);
  for (Schedule& own_schedule : own_schedules_)
    if (!own_schedule.is_over()) tasks.emplace_back([&] { batch.play(own_schedule); });
  if (history_) tasks.emplace_back([&] { history_->append(batch); });
  run(tasks);
  regroup();
  if (!history_ || history_->bytes() <= options_.most_history) return;
  for (SharedSchedule& shared_schedule : shared_schedules_) shared_schedule.separate_all();
  regroup();
}

void MultiProfileJudge::run(const Tasks& tasks) const {
  std::atomic<std::size_t> next = 0;
  const auto share = [&] {
    for (std::size_t i = 0; (i = next++) < tasks.size();) tasks[i]();
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min<std::size_t>(options_.threads, tasks.size()))
    others.push_back(std::async(std::launch::async, share));
  share();
  for (std::future<void>& other : others) other.get();
}

void MultiProfileJudge::regroup() {
  for (Tasks catching_up;; catching_up.clear()) {
    for (SharedSchedule& shared_schedule : shared_schedules_) reschedule_leavers(shared_schedule, catching_up);
    shared_schedules_.remove_if([](const SharedSchedule& shared_schedule) { return shared_schedule.is_empty(); });
    if (catching_up.empty()) break;
    run(catching_up);
  }
  if (shared_schedules_.empty()) history_.reset();
}

void MultiProfileJudge::reschedule_leavers(SharedSchedule& shared_schedule, Tasks& catching_up) {
  SharedSchedule::Members alone = std::exchange(shared_schedule.alone, {});
  const SharedSchedule::Members differing = std::exchange(shared_schedule.differing, {});
  if (differing.size() > 1)
    catching_up.push_back(
        catch_up(prepared(shared_schedules_.emplace_front(differing, machine_, resolve_)), *history_));
  else
    alone.insert(alone.end(), differing.begin(), differing.end());
  for (const ProfilePartition* member : alone)
    catching_up.push_back(
        catch_up(prepared(own_schedules_.emplace_back(member->profile, machine_, resolve_)), *history_));
}

std::vector<Schedule*> MultiProfileJudge::schedules() {
  std::vector<Schedule*> all;
  for (SharedSchedule& shared_schedule : shared_schedules_) all.push_back(&shared_schedule.schedule());
  for (Schedule& own_schedule : own_schedules_) all.push_back(&own_schedule);
  return all;
}

std::optional<std::int64_t> MultiProfileJudge::constant(std::string_view name) {
  std::optional<std::int64_t> lowest;
  for (Schedule* schedule : schedules()) keep_lowest(lowest, schedule->judge().models().constant(name));
  return lowest;
}

std::optional<std::int64_t> MultiProfileJudge::touch_allowance(int node) {
  std::optional<std::int64_t> lowest;
  for (Schedule* schedule : schedules())
    if (!schedule->is_over() && !schedule->judge().is_dying())
      keep_lowest(lowest, schedule->judge().models().touch_allowance(node));
  return lowest;
}

std::vector<Gauge> MultiProfileJudge::gauges() {
  std::vector<Gauge> all;
  const auto add = [&](std::vector<Gauge> gauges) { std::ranges::move(gauges, std::back_inserter(all)); };
  for (SharedSchedule& shared_schedule : shared_schedules_)
    shared_schedule.for_each_member(
        [&](const ProfileState& profile_state) { add(shared_schedule.schedule().judge().gauges(profile_state)); });
  for (Schedule& own_schedule : own_schedules_)
    if (!own_schedule.judge().is_dying()) add(own_schedule.judge().gauges());
  return all;
}

std::vector<Verdict> MultiProfileJudge::conclude(const std::function<Ending(Schedule&)>& ending_under,
                                                 const Judge& unlimited_run, const VerdictReviser& revise) {
  std::vector<Verdict> verdicts(profiles_.size());
  const auto conclude = [&](Schedule& schedule, const Ending& ending, const ProfileState& profile_state) {
    Verdict& verdict = verdicts[static_cast<std::size_t>(&profile_state.profile - profiles_.data())];
    verdict = schedule.conclude(ending, profile_state, unlimited_run);
    if (revise) revise(verdict, schedule.judge(), profile_state);
  };
  while (!shared_schedules_.empty()) {
    SharedSchedule& shared_schedule = shared_schedules_.front();
    const Ending ending = shared_schedule.finish(ending_under(shared_schedule.schedule()), unlimited_run);
    shared_schedule.for_each_member(
        [&](const ProfileState& profile_state) { conclude(shared_schedule.schedule(), ending, profile_state); });
    shared_schedule.clear();
    regroup();
  }
  for (Schedule& own_schedule : own_schedules_) {
    const Ending ending = own_schedule.finish(ending_under(own_schedule));
    conclude(own_schedule, ending, own_schedule.judge().profile_state());
  }
  return verdicts;
}

} // namespace headroom
