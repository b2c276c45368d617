#include "resource_law.hpp"

#include <algorithm>
#include <set>

namespace headroom::forecast {
namespace {

constexpr std::size_t kFewestRuns = 3; ///< A peak that fewer runs have may be a matter of timing.

using AmountOf = std::function<std::int64_t(const PeakSample&)>;

/// One peak in all the runs of one length: by ranks per node, then by ranks. Null in a run that lacks it.
using Occurrences = std::map<int, std::map<int, const PeakSample*>>;
using PeakOccurrences = std::map<PeakId, Occurrences>;

PeakOccurrences occurrences_in(const Samples& samples, const std::string& resource) {
  PeakOccurrences all;
  for (const auto& [per_node, runs] : samples)
    for (const auto& [ranks, run] : runs)
      if (const auto peaks = run.peaks.find(resource); peaks != run.peaks.end())
        for (const auto& [id, peak] : peaks->second) all[id][per_node][ranks] = &peak;
  for (auto& [id, occurrences] : all)
    for (const auto& [per_node, runs] : samples)
      for (const auto& [ranks, run] : runs) occurrences[per_node][ranks];
  return all;
}

/// What a library keeps, such as a peer's socket, is charged to whichever call needs it first.
Variation variation_of(Role role) {
  return role == Role::Unexpected || role == Role::InFlight || role == Role::Kept ? Variation::ByTiming
                                                                                  : Variation::None;
}

AmountOf amount_of(HolderId id) {
  return [id](const PeakSample& peak) { return peak.amounts.contains(id) ? peak.amounts.at(id) : 0; };
}

AmountOf sum_of(const std::set<HolderId>& ids) {
  return [&ids](const PeakSample& peak) {
    std::int64_t sum = 0;
    for (const auto& [id, amount] : peak.amounts) sum += ids.contains(id) ? amount : 0;
    return sum;
  };
}

/// As for a branch that only small jobs take.
bool is_only_in_narrow_runs(const std::map<int, const PeakSample*>& runs) {
  return runs.size() > 2 && runs.rbegin()->second == nullptr && std::next(runs.rbegin())->second == nullptr;
}

class SeriesFitter {
 public:
  SeriesFitter(Sharing sharing, FitCache& fits) : sharing_(sharing), fits_(fits) {}

  HolderLaw law(const Occurrences& occurrences, const AmountOf& amount, Variation variation) {
    std::map<int, Series> by_node_size;
    for (const auto& [per_node, runs] : occurrences) {
      Series& series = by_node_size[per_node];
      for (const auto& [ranks, peak] : runs)
        if (peak != nullptr) series.push_back({ranks, amount(*peak)});
    }
    // What each rank has or adds on nodes of any size has the most points on the smallest.
    const auto agrees = [&](const auto& other) {
      const auto& [smallest, its_series] = *by_node_size.begin();
      Series expected = its_series;
      for (Measurement& point : expected) point.value *= sharing_.scope == Scope::Rank ? 1 : other.first / smallest;
      return other.second.size() >= std::min(kFewestRuns, occurrences.at(other.first).size()) &&
             std::ranges::includes(expected, other.second);
    };
    if (std::ranges::all_of(by_node_size, agrees))
      by_node_size.erase(std::next(by_node_size.begin()), by_node_size.end());
    std::vector<HolderLaw::OnNodes> fits;
    for (const auto& [per_node, series] : by_node_size) {
      const bool is_sporadic = series.size() < kFewestRuns && !is_only_in_narrow_runs(occurrences.begin()->second);
      fits.push_back({per_node, &fits_.of(series, is_sporadic ? Variation::ByTiming : variation)});
    }
    return {std::move(fits), sharing_, variation};
  }

  PeakLaw::Part part(std::optional<HolderId> id, const Occurrences& longest, const Occurrences* shorter,
                     const AmountOf& amount, Variation variation) {
    return {id, law(longest, amount, variation),
            shorter != nullptr ? std::optional(law(*shorter, amount, variation)) : std::nullopt};
  }

  const RankFit* own_limit(const Occurrences& occurrences) {
    Series limits;
    for (const auto& [ranks, peak] : occurrences.rbegin()->second)
      if (peak != nullptr && peak->own_limit) limits.push_back({ranks, *peak->own_limit});
    return limits.empty() ? nullptr : &fits_.of(limits, Variation::None);
  }

 private:
  Sharing sharing_;
  FitCache& fits_;
};

/// Which call a waiting message or a new socket is charged to changes from run to run, so that each of these holders
/// follows no law. The most that they have together does.
class TimedHolders {
 public:
  TimedHolders(const PeakOccurrences& longest, const PeakOccurrences& shorter, SeriesFitter& fitter) {
    for (const auto& [id, occurrences] : longest) {
      if (!id.is_its_own_most || variation_of(id.holder.role) == Variation::None) continue;
      const auto is_in_all = [](const auto& on_nodes) {
        return std::ranges::all_of(on_nodes.second, [](const auto& run) { return run.second != nullptr; });
      };
      if (!std::ranges::all_of(occurrences, is_in_all) ||
          fitter.law(occurrences, amount_of(id.holder), Variation::ByTiming).quality() != RankFit::Quality::Exact)
        ids.insert(id.holder);
    }
    if (ids.empty()) return;
    const Occurrences highest = highest_of(longest);
    const Occurrences before = highest_of(shorter);
    const bool are_kept = std::ranges::all_of(ids, [](HolderId id) { return id.role == Role::Kept; });
    part = fitter.part(largest_in(*highest.rbegin()->second.rbegin()->second), highest,
                       shorter.empty() ? nullptr : &before, sum_of(ids), Variation::ByTiming);
    if (are_kept && highest.rbegin()->second.size() >= kFewestRuns)
      if (PeakLaw::Part fixed =
              fitter.part(part->id, highest, shorter.empty() ? nullptr : &before, sum_of(ids), Variation::None);
          fixed.law.quality() != RankFit::Quality::Poor)
        part = std::move(fixed);
  }

  std::set<HolderId> ids;
  std::optional<PeakLaw::Part> part;

 private:
  [[nodiscard]] Occurrences highest_of(const PeakOccurrences& all) const {
    static const PeakSample nothing;
    const AmountOf sum = sum_of(ids);
    Occurrences highest;
    for (const auto& [id, occurrences] : all)
      for (const auto& [per_node, runs] : occurrences)
        for (const auto& [ranks, peak] : runs) {
          const PeakSample*& best = highest[per_node].try_emplace(ranks, &nothing).first->second;
          if (peak != nullptr && sum(*peak) > sum(*best)) best = peak;
        }
    return highest;
  }

  [[nodiscard]] HolderId largest_in(const PeakSample& peak) const {
    return std::ranges::max(ids, {}, [&](HolderId id) { return amount_of(id)(peak); });
  }
};

/// Which other holders a peak has may change with the count, so that each alone follows no law, and their sum does.
std::vector<PeakLaw::Part> parts_of(HolderId own, const Occurrences& longest, const Occurrences* shorter,
                                    const TimedHolders& timed, SeriesFitter& fitter) {
  std::set<HolderId> ids;
  for (const auto& [per_node, runs] : longest)
    for (const auto& [ranks, peak] : runs)
      if (peak != nullptr)
        for (const auto& [id, amount] : peak->amounts) ids.insert(id);
  std::vector<PeakLaw::Part> parts;
  if (std::erase_if(ids, [&](HolderId id) { return timed.ids.contains(id); }) > 0) parts.push_back(*timed.part);
  std::set<HolderId> lawless;
  for (const HolderId id : ids) {
    PeakLaw::Part each = fitter.part(id, longest, shorter, amount_of(id), variation_of(id.role));
    if (each.law.quality() == RankFit::Quality::Poor)
      lawless.insert(id);
    else
      parts.push_back(std::move(each));
  }
  if (lawless.empty()) return parts;
  // A request that merely happens to be open at another holder's peak has peaks of its own, where its law counts.
  const bool has_own = lawless.contains(own);
  parts.push_back(
      fitter.part(lawless.size() == 1 || has_own ? std::optional(has_own ? own : *lawless.begin()) : std::nullopt,
                  longest, shorter, sum_of(lawless), has_own ? Variation::None : Variation::ByTiming));
  return parts;
}

void bound_by_own_peaks(std::vector<PeakLaw>& laws) {
  std::map<PeakId, const HolderLaw*> own;
  for (const PeakLaw& law : laws)
    for (const PeakLaw::Part& part : law.parts)
      if (law.id.is_its_own_most && part.id == law.id.holder) own[law.id] = &part.law;
  for (PeakLaw& law : laws)
    for (PeakLaw::Part& part : law.parts)
      if (const auto most = part.id ? own.find({*part.id, true, law.id.is_of_first}) : own.end(); most != own.end())
        part.own_most = *most->second;
}

} // namespace

Range PeakLaw::at(JobSize job, const Part& part) const {
  const Range range = part.law.at(job.ranks);
  Range bounded = part.own_most ? range.or_smaller(part.own_most->at(job.ranks)) : range;
  if (!part.shorter || job.steps <= steps) return bounded;
  const Range before = part.shorter->at(job.ranks);
  const Range growth{std::max(range.low - before.high, 0.0), std::max(range.best - before.best, 0.0),
                     std::max(range.high - before.high, 0.0)};
  return bounded += growth.or_larger({0, 0, growth.best})
                        .times(static_cast<double>(job.steps - steps) / static_cast<double>(steps - shorter_steps));
}

Range PeakLaw::at(JobSize job) const {
  Range sum;
  for (const Part& part : parts) sum += at(job, part);
  return is_only_in_narrow_runs ? Range{0, 0, sum.high} : sum;
}

const PeakLaw::Part& PeakLaw::largest_part(JobSize job) const {
  return *std::ranges::max_element(parts, {}, [&](const Part& part) { return at(job, part).best; });
}

bool PeakLaw::is_poor() const {
  return std::ranges::any_of(parts, [](const Part& part) { return part.law.quality() == RankFit::Quality::Poor; });
}

bool PeakLaw::follows_grid() const {
  return std::ranges::any_of(parts, [](const Part& part) { return part.law.main_fit().follows_grid(); });
}

std::vector<PeakLaw> fit_peaks(const SamplesBySteps& samples, const std::string& resource, Sharing sharing,
                               FitCache& fits) {
  const auto longest = samples.rbegin();
  const auto before = std::next(longest);
  const PeakOccurrences all = occurrences_in(longest->second, resource);
  const PeakOccurrences shorter =
      before != samples.rend() ? occurrences_in(before->second, resource) : PeakOccurrences{};
  SeriesFitter of_others(sharing, fits);
  sharing.is_first_supply = true;
  SeriesFitter of_first(sharing, fits);
  const TimedHolders timed(all, shorter, of_first);
  std::vector<PeakLaw> laws;
  for (const auto& [id, occurrences] : all) {
    SeriesFitter& fitter = id.is_of_first ? of_first : of_others;
    PeakLaw& law = laws.emplace_back(
        PeakLaw{id, parts_of(id.holder, occurrences, shorter.contains(id) ? &shorter.at(id) : nullptr, timed, fitter),
                fitter.own_limit(occurrences), longest->first});
    law.is_only_in_narrow_runs = is_only_in_narrow_runs(occurrences.begin()->second);
    if (before != samples.rend()) law.shorter_steps = before->first;
    for (const auto& [per_node, runs] : occurrences)
      for (const auto& [ranks, peak] : runs) {
        if (peak == nullptr) continue;
        law.rank = peak->rank;
        law.is_on_last_rank = law.rank == ranks - 1;
      }
  }
  bound_by_own_peaks(laws);
  return laws;
}

} // namespace headroom::forecast
