#include "growth_by_steps.hpp"

#include "sim/core/diagnosis/growth.hpp"
#include "sim/core/diagnosis/leak_finding.hpp"
#include "sim/core/diagnosis/leaks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace headroom::forecast {
namespace {

constexpr std::size_t kOwnersExamined = 4;

/// Where one owner's use is heading.
struct Outlook {
  Extrapolation series;
  std::vector<Rise> rises; ///< Of the highest use at each point of the series.
  std::int64_t ending = 0; ///< What the program's ending takes on top.
  std::optional<Rise> in_ending{};
};

class GrowthForecaster {
 public:
  GrowthForecaster(Verdict& verdict, const LongestRun& run) : verdict_(verdict), run_(run) {}

  std::int64_t forecast() {
    for (const ResourceAccount& account : run_.accounts) forecast(account);
    add_dropped_requests();
    std::vector<Finding> findings = most_urgent_by_line(std::move(leaks_));
    for (const Finding& leak : findings) doubt_unknown_cost(leak);
    for (Finding& finding : verdict_.findings)
      if (finding.kind == FindingKind::Unfreed && !names_line(findings, finding.call, finding.site))
        findings.push_back(std::move(finding));
    verdict_.findings = std::move(findings);
    return wanted_;
  }

 private:
  [[nodiscard]] std::vector<Point> by_length(const ResourceAccount& account, const Holding& holding) const {
    return run_.uses.of(account.resource().name, stack_of(holding, account, run_.stacks), holding.claim.role);
  }

  /// The longest run may show a cache that has filled only just, unless the lengths give an exact line.
  [[nodiscard]] LengthEffect effect_on(const ResourceAccount& account, const Holding& holding) const {
    if (holding.claim.origin.call == nullptr || holding.claim.role == Role::Kept) return LengthEffect::None;
    const std::vector<Point> points = by_length(account, holding);
    const LengthEffect effect = effect_of_length(points);
    if (effect < LengthEffect::Weak) return effect;
    if (const auto line = Extrapolation::of_lengths(points); line && line->is_exact()) return LengthEffect::Steady;
    const Course course = course_of(holding, run_.evidence);
    if (course == Course::Stopped && points.size() > 2) return LengthEffect::Ended;
    return points.size() == 2 && course == Course::Rising ? LengthEffect::Steady : effect;
  }

  void forecast(const ResourceAccount& account) {
    std::vector<std::pair<std::int64_t, GrowingHolders>> candidates;
    bool has_changed_pace = false;
    for (int owner = 0; owner < account.owners(); ++owner) {
      GrowingHolders growing{&account, owner};
      std::int64_t weight = account.balance(owner).peak;
      for (const Holding& holding : account.balance(owner).holdings) {
        const LengthEffect effect = effect_on(account, holding);
        has_changed_pace = has_changed_pace || effect == LengthEffect::Ended || effect == LengthEffect::Weak;
        if (effect < LengthEffect::Weak) continue;
        if (account.resource().level)
          candidates.emplace_back(holding.trend.most(), GrowingHolders{&account, owner, {&holding}});
        growing.holdings.push_back(&holding);
        weight += holding.trend.most();
      }
      std::ranges::stable_sort(growing.holdings, std::greater{}, [&](const Holding* holding) {
        return std::pair(effect_on(account, *holding), holding->trend.most());
      });
      if (!account.resource().level && !growing.holdings.empty()) candidates.emplace_back(weight, std::move(growing));
    }
    std::ranges::stable_sort(candidates, std::greater{}, [](const auto& candidate) { return candidate.first; });
    candidates.resize(std::min(candidates.size(), kOwnersExamined));

    std::optional<Finding> soonest;
    const auto urgency = [](const Finding& leak) {
      return std::pair(leak.severity, leak.forecast ? leak.forecast->step.value_or(INT64_MAX) : INT64_MAX);
    };
    for (auto& [weight, growing] : candidates)
      if (auto leak = leak_of(std::move(growing)); leak && (!soonest || urgency(*leak) < urgency(*soonest)))
        soonest = std::move(leak);
    // Growth every few dozen steps shows in one run and not in the next.
    if (has_changed_pace && (soonest || could_pass_limit(account))) want(kPastCaches);
    if (soonest) leaks_.push_back(std::move(*soonest));
  }

  /// If all that it held in the longest run had been growth.
  [[nodiscard]] bool could_pass_limit(const ResourceAccount& account) const {
    const int owner = account.fullest(&Balance::peak);
    const auto limit = account.limit(owner).value;
    return limit && account.balance(owner).peak > *limit / std::max<std::int64_t>(run_.target / run_.steps, 1);
  }

  /// From the steps of the first loop in which one of the holders grows to the end.
  [[nodiscard]] std::optional<Outlook> outlook_in_loop(const GrowingHolders& growing) const {
    const ResourceAccount& account = *growing.account;
    const Holding& earliest = **std::ranges::min_element(
        growing.holdings, {}, [](const Holding* holding) { return holding->trend.last_growth(); });
    const StepClock& clock = run_.clock();
    const StepLoop* loop = clock.loop_at(earliest.clock, earliest.trend.last_growth());
    const std::int64_t shorter = by_length(account, earliest).end()[-2].step;
    if (loop == nullptr || loop->step_of(earliest.trend.last_growth()) < shorter) return std::nullopt;

    std::map<std::int64_t, Rise> highest;
    const std::vector<Rise>& log = account.resource().level ? growing.rises() : account.balance(growing.owner).rises;
    for (const Rise& rise : log) {
      const StepLoop* own = clock.loop_at(rise.rank, rise.calls);
      if (own == nullptr || rise.origin.call == nullptr) continue;
      if (rise.rank == earliest.clock && own < loop) continue;
      const std::int64_t step = rise.rank == earliest.clock && own > loop ? run_.steps : own->step_of(rise.calls);
      if (Rise& known = highest[step]; rise.in_use > known.in_use) known = rise;
    }
    // The first step has set-up in it, or is not all in the log; the last has the program's ending.
    if (!highest.empty()) highest.erase(highest.begin());
    const auto last = highest.extract(run_.steps);
    std::vector<Point> points;
    std::vector<Rise> rises;
    for (const auto& [step, rise] : highest) {
      points.push_back({step, rise.in_use});
      rises.push_back(rise);
    }
    auto series = Extrapolation::of_steps(std::move(points), run_.steps - 1);
    if (!series) return std::nullopt;
    Outlook outlook{std::move(*series), std::move(rises)};
    if (last && outlook.series.is_exact()) {
      outlook.ending = std::max<std::int64_t>(last.mapped().in_use - outlook.series.at(run_.steps), 0);
      outlook.in_ending = last.mapped();
    }
    return outlook;
  }

  /// From the peaks alone, as for an array of handles with one for each step, made before the first.
  [[nodiscard]] std::optional<Outlook> outlook_by_length(const GrowingHolders& growing) const {
    GrowingHolders latest = growing;
    std::ranges::sort(latest.holdings, std::greater{},
                      [](const Holding* holding) { return holding->trend.last_growth(); });
    const std::vector<Rise> log = latest.rises();
    if (log.empty()) return std::nullopt;
    std::vector<Point> sum;
    std::vector<StackId> counted;
    for (const Holding* holding : growing.holdings) {
      const StackId stack = run_.stacks.of(holding->claim.origin);
      if (std::ranges::count(counted, stack) > 0) continue;
      counted.push_back(stack);
      const std::vector<Point> points = by_length(*growing.account, *holding);
      sum.resize(points.size());
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = {points[i].step, sum[i].value + points[i].value};
    }
    const std::int64_t rest = log.back().in_use - sum.back().value;
    for (Point& point : sum) point.value += rest;
    const std::vector<Rise> rises(sum.size(), log.back());
    auto series = Extrapolation::of_lengths(std::move(sum));
    return series ? std::optional(Outlook{std::move(*series), rises}) : std::nullopt;
  }

  [[nodiscard]] std::optional<Outlook> outlook_of(const GrowingHolders& growing) const {
    std::optional<Outlook> in_loop = outlook_in_loop(growing);
    if (!in_loop) return outlook_by_length(growing);
    const StepClock& clock = run_.clock();
    const auto loop_of = [&](const Holding* holding) {
      const StepLoop* loop = clock.loop_at(holding->clock, holding->trend.last_growth());
      return holding->clock != growing.holdings.front()->clock ||
                     (loop != nullptr && holding->trend.first_growth() <= loop->last)
                 ? loop
                 : nullptr;
    };
    const bool has_one_loop = std::ranges::all_of(growing.holdings, [&](const Holding* holding) {
      return holding->clock != growing.holdings.front()->clock || loop_of(holding) == loop_of(growing.holdings.front());
    });
    const bool fails = growing.account->limit(growing.owner).exceeded_by(in_loop->series.at(run_.target));
    return has_one_loop || fails ? in_loop : outlook_by_length(growing);
  }

  /// `known` is what the longest run alone had forecast, which is exact to the call if its calls repeat exactly.
  [[nodiscard]] std::optional<Forecast> forecast_from(const Outlook& outlook, std::int64_t limit,
                                                      const std::optional<Forecast>& known) const {
    const auto crossing = outlook.series.crossing(limit);
    if (!crossing) return std::nullopt;
    const bool fails_in_ending =
        crossing->step > run_.target && outlook.series.at(run_.target) + outlook.ending > limit;
    const std::int64_t step = fails_in_ending ? run_.target : crossing->step;
    const double times = static_cast<double>(step) / static_cast<double>(run_.steps);
    Rise failing = fails_in_ending ? *outlook.in_ending : outlook.rises[crossing->like];
    for (const auto count : {&Rise::call_index, &Rise::calls})
      failing.*count = static_cast<std::int64_t>(std::min(static_cast<double>(failing.*count) * times, 4e18));
    Forecast forecast = forecast_of({failing, false}, run_.evidence.resolve);
    if (known && known->exact && !fails_in_ending && std::abs(*known->times / times - 1) < 0.1) forecast = *known;
    forecast.step = step;
    forecast.exact_step = outlook.series.is_exact();
    forecast.times = std::round(100 * times) / 100;
    return forecast;
  }

  std::optional<Finding> leak_of(GrowingHolders growing) {
    const ResourceAccount& account = *growing.account;
    const auto outlook = outlook_of(growing);
    if (!outlook) return std::nullopt;
    const Extrapolation& series = outlook->series;
    const Holding& first = *growing.holdings.front();
    const auto is_weak = [&](const Holding* holding) { return effect_on(account, *holding) == LengthEffect::Weak; };
    const bool is_sure = !is_weak(&first) || (series.is_exact() && course_of(first, run_.evidence) == Course::Rising);
    if (!is_weak(&first)) std::erase_if(growing.holdings, is_weak);

    const Limit& limit = account.limit(growing.owner);
    const std::int64_t at_target = series.at(run_.target) + outlook->ending;
    const bool matters = run_.steps < run_.target && (limit.exceeded_by(at_target) || series.accelerates() ||
                                                      (!is_sure && could_pass_limit(account)));
    if (matters && (!is_sure || !series.is_exact() || 4 * series.exact_from() > run_.steps)) want(kPastPatterns);
    if (!limit.known && at_target > limit.at_least && is_sure)
      doubt(account.resource().name,
            fmt::format("its use would reach {} by step {}, and this library's limit is not known",
                        amount(at_target, account.resource().unit), grouped(run_.target)));
    if (!matters && (!is_sure || account.resource().level)) return std::nullopt;

    Finding finding = leak_finding(growing, run_.evidence);
    finding.forecast = limit.value ? forecast_from(*outlook, *limit.value, finding.forecast) : std::nullopt;
    finding.at_target = at_target;
    if (finding.cause->cause != Cause::Leak && matters) want(kPastCaches);
    if (limit.value && matters && (!is_sure || !limit.exceeded_by(at_target)))
      doubt(finding.resource,
            fmt::format("its use grows by no clear law, and could pass the limit within {} steps; give "
                        "--try-steps longer lengths",
                        grouped(run_.target)));
    if (is_sure) return finding;
    finding.severity = Severity::Note;
    finding.certainty = Certainty::Conditional;
    finding.summary = fmt::format("{} holds more in the longest run, but not in step with the length", finding.call);
    return finding;
  }

  void add_dropped_requests() {
    std::vector<StackId> seen;
    for (const Survivors& requests : run_.evidence.dropped_requests()) {
      const StackId stack = run_.stacks.of(requests.front()->origin);
      const LengthEffect effect = effect_of_length(run_.uses.of(UseByLength::kDroppedRequests, stack, Role::Program));
      const bool grows =
          effect == LengthEffect::Steady ||
          (effect == LengthEffect::Weak && course_of(holding_of_dropped(requests), run_.evidence) == Course::Rising);
      if (!grows || std::ranges::count(seen, stack) > 0) continue;
      seen.push_back(stack);
      leaks_.push_back(dropped_requests_finding(requests, run_.evidence));
    }
  }

  /// Had the profile known what these handles take, the finding on that line would have been on node memory.
  void doubt_unknown_cost(const Finding& leak) {
    const auto memory = std::ranges::find(run_.accounts, "node-memory",
                                          [](const ResourceAccount& account) { return account.resource().name; });
    if (leak.severity == Severity::Warning && !leak.limit && !leak.built_in_request_bytes &&
        memory != run_.accounts.end() && memory->get().limit(0).value)
      doubt("node-memory", fmt::format("ever more {} are held, and what each takes is not known", leak.unit));
  }

  void doubt(const std::string& resource, std::string why) {
    if (std::ranges::count(verdict_.unjudged, resource, &Unjudged::resource) == 0)
      verdict_.unjudged.push_back({resource, std::move(why)});
  }

  void want(std::int64_t steps) { wanted_ = std::max(wanted_, steps); }

  Verdict& verdict_;
  const LongestRun& run_;
  std::vector<Finding> leaks_;
  std::int64_t wanted_ = 0;
};

} // namespace

std::int64_t forecast_growth(Verdict& verdict, const LongestRun& run) {
  return GrowthForecaster(verdict, run).forecast();
}

} // namespace headroom::forecast
