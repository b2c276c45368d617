#include "resource_forecast.hpp"

#include "sim/core/diagnosis/phrases.hpp"
#include "sim/core/diagnosis/remedies.hpp"
#include "sim/core/judging/assumptions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace headroom::forecast {
namespace {

/// At these limits an operation waits, which only a run can tell from a hang.
bool only_waits(const Resource& resource) {
  return resource.name == "send-credits" || resource.name == "receive-queue";
}

/// A tag is an int, whatever the library allows.
std::optional<std::int64_t> bound_of(const Resource& resource) {
  return resource.name == "tags" ? std::optional(resource.limit.value.value_or(INT32_MAX)) : resource.limit.value;
}

std::string remedy_for(const Finding& finding, Growth::Law law, std::int64_t allowed) {
  const Holder& holder = finding.holders.front();
  if (finding.resource == "tags")
    return fmt::format("do not compute the tag of {} from the ranks: the source already tells messages apart",
                       line_of(holder));
  if (finding.kind == FindingKind::Overflow)
    return fmt::format("give {} a larger datatype, or move its data in several calls", line_of(holder));
  if (holder.role == Role::Unexpected)
    return fmt::format("let only a few ranks at a time reach {}, or use a collective call", line_of(holder));
  const std::string most = amount(allowed, finding.unit);
  if (!holder.call.starts_with("MPI_") && finding.unit == "bytes" && law != Growth::Law::Constant)
    return fmt::format(
        "let the block of {} not grow with the rank count, or allocate it only on the ranks that use it: "
        "a node has room for {}",
        line_of(holder), most);
  if (finding.scope != Scope::Rank && (law == Growth::Law::Constant || law == Growth::Law::Levelling))
    return fmt::format("run fewer ranks on each node, or keep {} to {} for all that share it", line_of(holder), most);
  const std::string shared = fmt::format(" for all ranks of a {}", finding.scope == Scope::Nic ? "NIC" : "node");
  return fmt::format(
      "keep {} to {} at once{}{}", line_of(holder), most, finding.scope == Scope::Rank ? "" : shared + ",",
      law == Growth::Law::Constant ? "" : " at any rank count: work in batches, or use a collective call");
}

std::vector<Holder> holders_of(const PeakLaw& peak, JobSize job, const StackPlaces& places) {
  std::vector<Holder> holders;
  for (const PeakLaw::Part& part : peak.parts) {
    Holder holder = part.id ? places.at(part.id->stack) : Holder{"other calls"};
    holder.count = whole(peak.at(job, part).best);
    holder.role = part.id.value_or(HolderId{}).role;
    if (holder.count > 0) holders.push_back(std::move(holder));
  }
  std::ranges::stable_sort(holders, std::greater{}, &Holder::count);
  return holders;
}

std::string_view phrase_of(Growth::Law law) {
  constexpr std::array<std::string_view, 11> kPhrases{"is the same at any rank count",
                                                      "grows with the logarithm of the rank count",
                                                      "grows in proportion to the rank count",
                                                      "grows with the square of the rank count",
                                                      "grows with the cube root of the rank count",
                                                      "grows with the square root of the rank count",
                                                      "grows with the rank count to the power of 2/3",
                                                      "grows with the rank count times its logarithm",
                                                      "falls as ranks are added",
                                                      "levels off as ranks are added",
                                                      "follows no usual law"};
  return kPhrases.at(static_cast<std::size_t>(law));
}

} // namespace

void set_first_count(Finding& finding, int ranks) {
  if (!finding.forecast) finding.forecast = {finding.call, finding.call_index, finding.rank, finding.site};
  finding.forecast->ranks = ranks;
  finding.summary += fmt::format(", from {} ranks", grouped(ranks));
}

ResourceForecast::ResourceForecast(const ResourceAccount& account, const SamplesBySteps& samples,
                                   const RankTarget& target, FitCache& fits)
    : resource_(account.resource()), target_(target) {
  resource_.limit = account.limit(0);
  const int supplies = account.parts() * (resource_.scope == Scope::Nic ? target.node.nics.value_or(1) : 1);
  peaks_ = fit_peaks(samples, resource_.name, {resource_.scope, target.per_node, supplies}, fits);
}

std::optional<Range> ResourceForecast::limit_of(const PeakLaw& peak, int ranks) const {
  if (peak.own_limit != nullptr) return peak.own_limit->at(ranks);
  const std::optional<std::int64_t> bound = bound_of(resource_);
  if (!bound) return std::nullopt;
  return Range{1, 1, 1}.times(static_cast<double>(*bound));
}

bool ResourceForecast::is_over(const PeakLaw& peak, JobSize job) const {
  const std::optional<Range> limit = limit_of(peak, job.ranks);
  return limit && !peak.is_poor() && whole(peak.at(job).best) > whole(limit->best);
}

const PeakLaw& ResourceForecast::highest(JobSize job) const {
  // Of peaks that are as high, the one whose own holder has the most names the line best.
  return *std::ranges::max_element(peaks_, {}, [&](const PeakLaw& peak) {
    return std::tuple(is_over(peak, job), whole(peak.at(job).best), peak.largest_part(job).id == peak.id.holder,
                      peak.id.is_of_first);
  });
}

ResourceForecast::Outlook ResourceForecast::outlook() const {
  const JobSize job = job_of(target_.ranks);
  const Limit& stated = resource_.limit;
  Outlook outlook = Outlook::Fits;
  for (const PeakLaw& peak : peaks_) {
    const Range use = peak.at(job);
    const std::optional<Range> limit = limit_of(peak, job.ranks);
    if (limit && whole(use.low) > whole(limit->high) && !only_waits(resource_)) return Outlook::Fails;
    if (limit && (peak.is_poor() || whole(use.high) > whole(limit->low))) {
      outlook = Outlook::Unsure;
    } else if ((!stated.known || stated.at_least > 0) && whole(use.high) > stated.at_least &&
               outlook == Outlook::Fits) {
      outlook = Outlook::UnknownLimit;
    }
  }
  return outlook;
}

Range ResourceForecast::at(JobSize job) const {
  Range use;
  for (const PeakLaw& peak : peaks_) use = use.or_larger(peak.at(job));
  return use;
}

Growth ResourceForecast::growth() const {
  const JobSize job = job_of(target_.ranks);
  const Range use = at(job);
  const PeakLaw& top = highest(job);
  return {.resource = resource_.name,
          .unit = resource_.unit,
          .law = top.largest_part(job).law.main_fit().law(),
          .good_fit = std::ranges::none_of(peaks_, &PeakLaw::is_poor),
          .predicted = whole(use.best),
          .limit = top.own_limit != nullptr ? std::optional(whole(top.own_limit->at(job.ranks).best))
                                            : resource_.limit.value,
          .range = {whole(use.low), whole(use.high)},
          .provenance = resource_.limit.value ? std::optional(resource_.limit.provenance) : std::nullopt};
}

std::string ResourceForecast::doubt(const StackPlaces& places) const {
  const Growth row = growth();
  const JobSize job = job_of(target_.ranks);
  const PeakLaw& widest = *std::ranges::max_element(
      peaks_, {}, [&](const PeakLaw& peak) { return std::pair(peak.is_poor(), peak.at(job).high); });
  const std::string line = line_of(places.at(widest.largest_part(job).id.value_or(widest.id.holder).stack));
  const std::string use =
      fmt::format("on {} ranks, {} brings its use to {}{}", grouped(target_.ranks), line,
                  row.range[0] < row.range[1] ? amount(row.range[0], row.unit == "bytes" ? "bytes" : "") + " to " : "",
                  amount(row.range[1], row.unit));
  if (outlook() == Outlook::UnknownLimit)
    return use + (resource_.limit.at_least > 0
                      ? ", and only " + amount(resource_.limit.at_least, row.unit) + " are known to work"
                      : ", and the limit is not known");
  if (!row.good_fit) return fmt::format("its use by {} follows no usual law of the rank count", line);
  const std::string limit = amount(row.limit.value_or(INT32_MAX), row.unit);
  return only_waits(resource_) ? fmt::format("{}; beyond {} a call waits, which may be a hang", use, limit)
                               : fmt::format("{}, and the limit is {}", use, limit);
}

std::optional<int> ResourceForecast::first_failing(int passed, const CountFamily& counts) const {
  std::vector<const PeakLaw*> failing;
  for (const PeakLaw& peak : peaks_)
    if (is_over(peak, job_of(target_.ranks))) failing.push_back(&peak);
  if (failing.empty()) return std::nullopt;
  const auto fails = [&](int ranks) {
    return std::ranges::any_of(failing, [&](const PeakLaw* peak) { return is_over(*peak, job_of(ranks)); });
  };
  int low = passed;
  // A grid is at its worst for a prime count, which may come long before the others fail.
  if (std::ranges::any_of(failing, &PeakLaw::follows_grid))
    for (int count = 0; (count = counts.next(low + 1)) < std::min(target_.ranks, kCountsTriedOneByOne); low = count)
      if (fails(count)) return count;
  int high = target_.ranks;
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    (fails(std::min(counts.next(middle), target_.ranks)) ? high : low) = middle;
  }
  return std::min(counts.next(high), target_.ranks);
}

std::optional<int> ResourceForecast::first_uneven_failing(int passed, int end, const CountFamily& counts) const {
  std::optional<int> first;
  for (const PeakLaw& peak : peaks_) {
    if (!peak.follows_grid() || only_waits(resource_)) continue;
    const int last = first.value_or(std::min(end, kCountsTriedOneByOne));
    for (int count = counts.next(passed + 1); count < last; count = counts.next(count + 1)) {
      if (!is_over(peak, job_of(count)) || whole(peak.at(job_of(count)).low) <= whole(limit_of(peak, count)->high))
        continue;
      first = count;
      break;
    }
  }
  return first;
}

/// On the target's ranks. Empty if the length has no part in the failure.
std::optional<std::int64_t> ResourceForecast::failing_step(const PeakLaw& peak) const {
  if (!target_.steps || !is_over(peak, job_of(target_.ranks))) return std::nullopt;
  if (const JobSize sampled{target_.ranks, peak.steps}; is_over(peak, sampled)) {
    // Even a run as short as the samples fails, so the growth is followed back.
    const double growth = peak.at(job_of(target_.ranks)).best - peak.at(sampled).best;
    if (growth < 1) return std::nullopt;
    const double excess = peak.at(sampled).best - limit_of(peak, target_.ranks).value_or(Range{}).best;
    const double earlier = std::ceil(excess / growth * static_cast<double>(*target_.steps - peak.steps)) - 1;
    return std::max<std::int64_t>(peak.steps - whole(earlier), 1);
  }
  std::int64_t low = peak.steps;
  std::int64_t high = *target_.steps;
  while (high - low > 1) {
    const std::int64_t middle = low + (high - low) / 2;
    (is_over(peak, {target_.ranks, middle}) ? high : low) = middle;
  }
  return high;
}

Finding ResourceForecast::finding(int ranks, const StackPlaces& places) const {
  const JobSize job = job_of(ranks);
  const PeakLaw& peak = highest(job);
  const PeakLaw::Part& largest = peak.largest_part(job);
  const Holder& own = places.at(peak.id.holder.stack);
  const std::int64_t need = whole(peak.at(job).best);
  const std::int64_t limit = whole(limit_of(peak, ranks).value_or(Range{}).best);
  const bool overflows = resource_.level && limit == INT32_MAX;
  Finding finding{.kind = overflows ? FindingKind::Overflow : FindingKind::Exhausted,
                  .resource = resource_.name,
                  .unit = resource_.unit,
                  .scope = resource_.scope,
                  .summary = overflows ? own.call + " is given a value that does not fit an int"
                                       : own.call + " runs out of " + resource_.name,
                  .rank = peak.rank_in(ranks),
                  .ranks = {peak.rank_in(ranks)},
                  .call = own.call,
                  .site = own.site,
                  .limit = limit,
                  .in_use = resource_.level ? 0 : need,
                  .requested = resource_.level ? need : 0,
                  .provenance = resource_.limit.value       ? resource_.limit.provenance
                                : peak.own_limit != nullptr ? Provenance::User
                                                            : Provenance::Documented,
                  .evidence = resource_.limit.value       ? resource_.limit.evidence
                              : peak.own_limit != nullptr ? "the program's own buffer"
                                                          : "the MPI standard gives it as a C int",
                  .true_value = overflows ? std::optional(need) : std::nullopt};
  finding.holders = holders_of(peak, job, places);

  const Growth row = growth();
  const Growth::Law law = largest.law.main_fit().law();
  const std::optional<std::int64_t> step = failing_step(highest(job_of(target_.ranks)));
  const Holder& top = finding.holders.front();
  finding.cause = {overflows                      ? Cause::Overflow
                   : top.role == Role::Unexpected ? Cause::OutrunReceiver
                                                  : Cause::LiveDemand,
                   fmt::format("{} {} {}{}; on {} ranks it comes to {}",
                               resource_.level ? "the value at" : "what is held by", line_of(top), phrase_of(law),
                               step ? ", and grows with the steps" : "", grouped(target_.ranks),
                               amount(row.predicted, resource_.unit))};
  finding.remedies = {{.text = step ? fmt::format("give back in each step what {} takes", line_of(top))
                                    : remedy_for(finding, law, std::max<std::int64_t>(limit - (need - top.count), 0)),
                       .site = top.site}};
  if (resource_.limit.value) add_library_remedies(finding, resource_.limit, {row.range[1], true});
  if (largest.law.main_fit().follows_grid())
    finding.notes.emplace_back("the use follows the grid of MPI_Dims_create, so counts with few factors need the most");
  note_assumed_limit(finding);
  set_first_count(finding, ranks);
  if (step) {
    finding.forecast->step = step;
    finding.forecast->exact_step = false;
    finding.summary += fmt::format("; on {} ranks it dies near step {}", grouped(target_.ranks), grouped(*step));
  }
  return finding;
}

} // namespace headroom::forecast
