#include "panel.hpp"

#include "ensemble.hpp"

#include <algorithm>
#include <atomic>
#include <future>

namespace headroom {
namespace {

void lower(std::optional<std::int64_t>& lowest, std::optional<std::int64_t> value) {
  if (value && (!lowest || value < lowest)) lowest = value;
}

template <class Sink> std::function<void()> catch_up(Sink& sink, const History& history) {
  return [&] {
    history.retell([&](const Batch& batch) {
      batch.play(sink);
      return !sink.is_over();
    });
  };
}

} // namespace

Panel::Panel(const std::vector<Profile>& profiles, const Machine& machine, SiteResolver resolve, const Options& options)
    : profiles_(profiles), machine_(machine), resolve_(std::move(resolve)), options_(options) {
  if (profiles.size() == 1 || !options.witnesses.empty()) {
    for (const Profile& profile : profiles) soloists_.emplace_back(profile, machine, resolve_);
    for (Witness* witness : options.witnesses)
      for (Schedule& soloist : soloists_) witness->follow(soloist.judge());
    return;
  }
  history_.emplace(machine.ranks());
  scratch_.emplace(no_models_, machine, resolve_, false);
  for (const Profile& profile : profiles) dissections_.emplace_back(profile, *scratch_);
  // Neighbours are of one family, and have the most in common.
  std::vector<Ensemble::Members> shares(std::clamp<std::size_t>(options.threads, 1, profiles.size() / 2));
  for (std::size_t i = 0; i < profiles.size(); ++i)
    shares[i * shares.size() / profiles.size()].push_back(&dissections_[i]);
  for (const Ensemble::Members& members : shares) ensembles_.emplace_back(members, machine, resolve_);
  regroup();
}

Panel::~Panel() = default;

void Panel::hear(const Batch& batch, const std::function<void()>& meanwhile) {
  Tasks tasks;
  for (Ensemble& ensemble : ensembles_) tasks.emplace_back([&] { batch.play(ensemble); });
  if (meanwhile) tasks.push_back(meanwhile);
  for (Schedule& soloist : soloists_)
    if (!soloist.is_over()) tasks.emplace_back([&] { batch.play(soloist); });
  if (history_) tasks.emplace_back([&] { history_->append(batch); });
  run(tasks);
  regroup();
  if (!history_ || history_->bytes() <= options_.most_history) return;
  for (Ensemble& ensemble : ensembles_) ensemble.disband();
  regroup();
}

void Panel::run(const Tasks& tasks) const {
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

void Panel::regroup() {
  for (Tasks catching_up;; catching_up.clear()) {
    for (Ensemble& ensemble : ensembles_) seat_leavers(ensemble, catching_up);
    ensembles_.remove_if([](const Ensemble& ensemble) { return ensemble.is_empty(); });
    if (catching_up.empty()) break;
    run(catching_up);
  }
  if (ensembles_.empty()) history_.reset();
}

void Panel::seat_leavers(Ensemble& ensemble, Tasks& catching_up) {
  Ensemble::Members alone = std::exchange(ensemble.alone, {});
  const Ensemble::Members differing = std::exchange(ensemble.differing, {});
  if (differing.size() > 1)
    catching_up.push_back(catch_up(ensembles_.emplace_front(differing, machine_, resolve_), *history_));
  else
    alone.insert(alone.end(), differing.begin(), differing.end());
  for (const Dissection* member : alone)
    catching_up.push_back(catch_up(soloists_.emplace_back(member->profile, machine_, resolve_), *history_));
}

std::vector<Schedule*> Panel::schedules() {
  std::vector<Schedule*> all;
  for (Ensemble& ensemble : ensembles_) all.push_back(&ensemble.schedule());
  for (Schedule& soloist : soloists_) all.push_back(&soloist);
  return all;
}

std::optional<std::int64_t> Panel::constant(std::string_view name) {
  std::optional<std::int64_t> lowest;
  for (Schedule* schedule : schedules()) lower(lowest, schedule->judge().models().constant(name));
  return lowest;
}

std::optional<std::int64_t> Panel::touch_allowance(int node) {
  std::optional<std::int64_t> lowest;
  for (Schedule* schedule : schedules())
    if (!schedule->is_over() && !schedule->judge().is_dying())
      lower(lowest, schedule->judge().models().touch_allowance(node));
  return lowest;
}

std::vector<Gauge> Panel::gauges() {
  std::vector<Gauge> all;
  const auto add = [&](std::vector<Gauge> gauges) { std::ranges::move(gauges, std::back_inserter(all)); };
  for (Ensemble& ensemble : ensembles_)
    ensemble.for_each_member([&](const Standing& standing) { add(ensemble.schedule().judge().gauges(standing)); });
  for (Schedule& soloist : soloists_)
    if (!soloist.judge().is_dying()) add(soloist.judge().gauges());
  return all;
}

std::vector<Verdict> Panel::conclude(const std::function<Ending(Schedule&)>& ending_under, const Judge& hindsight) {
  std::vector<Verdict> verdicts(profiles_.size());
  const auto conclude = [&](Schedule& schedule, const Ending& ending, const Standing& standing) {
    verdicts[static_cast<std::size_t>(&standing.profile - profiles_.data())] =
        schedule.conclude(ending, standing, hindsight);
  };
  while (!ensembles_.empty()) {
    Ensemble& ensemble = ensembles_.front();
    const Ending ending = ensemble.wind_up(ending_under(ensemble.schedule()));
    ensemble.for_each_member([&](const Standing& standing) { conclude(ensemble.schedule(), ending, standing); });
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
