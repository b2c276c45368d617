#include "multi_profile_judge.hpp"

#include "shared_schedule.hpp"

#include <algorithm>
#include <atomic>
#include <future>

namespace headroom {
namespace {

void lower(std::optional<std::int64_t>& lowest, std::optional<std::int64_t> value) {
  if (value && (!lowest || value < lowest)) lowest = value;
}

template <class Sink> std::function<void()> catch_up(Sink& sink, const EventHistory& history) {
  return [&] {
    history.retell([&](const EventBatch& batch) {
      batch.play(sink);
      return !sink.is_over();
    });
  };
}

} // namespace

MultiProfileJudge::MultiProfileJudge(const std::vector<Profile>& profiles, const Machine& machine, SiteResolver resolve, const Options& options)
    : profiles_(profiles), machine_(machine), resolve_(std::move(resolve)), options_(options) {
  if (profiles.size() == 1 || !options.observers.empty()) {
    for (const Profile& profile : profiles) soloists_.emplace_back(profile, machine, resolve_);
    for (RunObserver* observer : options.observers)
      for (Schedule& soloist : soloists_) observer->follow(soloist.judge());
    return;
  }
  history_.emplace(machine.ranks());
  scratch_.emplace(no_models_, machine, resolve_, false);
  for (const Profile& profile : profiles) dissections_.emplace_back(profile, *scratch_);
  // Neighbours are of one family, and have the most in common.
  std::vector<SharedSchedule::Members> shares(std::clamp<std::size_t>(options.threads, 1, profiles.size() / 2));
  for (std::size_t i = 0; i < profiles.size(); ++i)
    shares[i * shares.size() / profiles.size()].push_back(&dissections_[i]);
  for (const SharedSchedule::Members& members : shares) ensembles_.emplace_back(members, machine, resolve_);
  regroup();
}

MultiProfileJudge::~MultiProfileJudge() = default;

void MultiProfileJudge::hear(const EventBatch& batch, const std::function<void()>& meanwhile) {
  Tasks tasks;
  for (SharedSchedule& ensemble : ensembles_) tasks.emplace_back([&] { batch.play(ensemble); });
  if (meanwhile) tasks.push_back(meanwhile);
  for (Schedule& soloist : soloists_)
    if (!soloist.is_over()) tasks.emplace_back([&] { batch.play(soloist); });
  if (history_) tasks.emplace_back([&] { history_->append(batch); });
  run(tasks);
  regroup();
  if (!history_ || history_->bytes() <= options_.most_history) return;
  for (SharedSchedule& ensemble : ensembles_) ensemble.disband();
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
    for (SharedSchedule& ensemble : ensembles_) seat_leavers(ensemble, catching_up);
    ensembles_.remove_if([](const SharedSchedule& ensemble) { return ensemble.is_empty(); });
    if (catching_up.empty()) break;
    run(catching_up);
  }
  if (ensembles_.empty()) history_.reset();
}

void MultiProfileJudge::seat_leavers(SharedSchedule& ensemble, Tasks& catching_up) {
  SharedSchedule::Members alone = std::exchange(ensemble.alone, {});
  const SharedSchedule::Members differing = std::exchange(ensemble.differing, {});
  if (differing.size() > 1)
    catching_up.push_back(catch_up(ensembles_.emplace_front(differing, machine_, resolve_), *history_));
  else
    alone.insert(alone.end(), differing.begin(), differing.end());
  for (const ProfilePartition* member : alone)
    catching_up.push_back(catch_up(soloists_.emplace_back(member->profile, machine_, resolve_), *history_));
}

std::vector<Schedule*> MultiProfileJudge::schedules() {
  std::vector<Schedule*> all;
  for (SharedSchedule& ensemble : ensembles_) all.push_back(&ensemble.schedule());
  for (Schedule& soloist : soloists_) all.push_back(&soloist);
  return all;
}

std::optional<std::int64_t> MultiProfileJudge::constant(std::string_view name) {
  std::optional<std::int64_t> lowest;
  for (Schedule* schedule : schedules()) lower(lowest, schedule->judge().models().constant(name));
  return lowest;
}

std::optional<std::int64_t> MultiProfileJudge::touch_allowance(int node) {
  std::optional<std::int64_t> lowest;
  for (Schedule* schedule : schedules())
    if (!schedule->is_over() && !schedule->judge().is_dying())
      lower(lowest, schedule->judge().models().touch_allowance(node));
  return lowest;
}

std::vector<Gauge> MultiProfileJudge::gauges() {
  std::vector<Gauge> all;
  const auto add = [&](std::vector<Gauge> gauges) { std::ranges::move(gauges, std::back_inserter(all)); };
  for (SharedSchedule& ensemble : ensembles_)
    ensemble.for_each_member([&](const ProfileState& standing) { add(ensemble.schedule().judge().gauges(standing)); });
  for (Schedule& soloist : soloists_)
    if (!soloist.judge().is_dying()) add(soloist.judge().gauges());
  return all;
}

std::vector<Verdict> MultiProfileJudge::conclude(const std::function<Ending(Schedule&)>& ending_under, const Judge& hindsight) {
  std::vector<Verdict> verdicts(profiles_.size());
  const auto conclude = [&](Schedule& schedule, const Ending& ending, const ProfileState& standing) {
    verdicts[static_cast<std::size_t>(&standing.profile - profiles_.data())] =
        schedule.conclude(ending, standing, hindsight);
  };
  while (!ensembles_.empty()) {
    SharedSchedule& ensemble = ensembles_.front();
    const Ending ending = ensemble.wind_up(ending_under(ensemble.schedule()));
    ensemble.for_each_member([&](const ProfileState& standing) { conclude(ensemble.schedule(), ending, standing); });
    ensemble.dismiss();
    regroup();
  }
  for (Schedule& soloist : soloists_) {
    const Ending ending = soloist.wind_up(ending_under(soloist));
    conclude(soloist, ending, soloist.judge().standing());
  }
  return verdicts;
}

} // namespace headroom
