#include "scaling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace headroom {
namespace {

using Law = Growth::Law;
using Real = long double;
using Points = std::map<int, Real>; ///< A peak for each rank count.

/// A law fits if it misses no point by more than this share of the whole growth.
constexpr Real kTolerance = 0.03;
/// Or, if no law fits, the peak counts as constant while it varies by less than this share of itself.
constexpr Real kNoise = 0.02;
constexpr Real kLargest = 9e18;

int points_needed(Law law) { return law == Law::Constant ? 1 : law == Law::Quadratic ? 3 : 2; }

/// The curve of `law` through the last points before `end`. Runs are deterministic, so there is no noise
/// to average out, and the largest runs say most about larger ones.
Real through(Law law, Points::const_iterator end, int ranks) {
  const auto axis = [law](int x) -> Real {
    return law == Law::Logarithmic ? std::bit_width(static_cast<unsigned>(x - 1)) : x; // The depth of a tree.
  };
  const auto begin = std::prev(end, points_needed(law));
  Real sum = 0;
  for (auto i = begin; i != end; ++i) {
    Real term = i->second;
    for (auto j = begin; j != end; ++j) {
      if (j == i) continue;
      if (axis(i->first) == axis(j->first)) return std::prev(end)->second;
      term *= (axis(ranks) - axis(j->first)) / (axis(i->first) - axis(j->first));
    }
    sum += term;
  }
  return sum;
}

class FittedCurve {
 public:
  explicit FittedCurve(Points points) : points_(std::move(points)) {
    if (points_.size() < 2) return;
    const auto [low, high] = std::minmax_element(points_.begin(), points_.end(),
                                                 [](const auto& a, const auto& b) { return a.second < b.second; });
    const Real growth = high->second - low->second;
    good_ = repeat_match(0.5) || repeat_match(kTolerance * growth) || growth <= kNoise * high->second;
    // With no law, go on as the last two runs do.
    if (!good_ && rises(Law::Linear)) law_ = Law::Linear;
    good_ = good_ && points_.size() >= 3;
  }

  [[nodiscard]] Law law() const { return law_; }
  [[nodiscard]] bool good() const { return good_; }
  [[nodiscard]] bool measured(int ranks) const { return points_.contains(ranks); }

  [[nodiscard]] Real at(int ranks) const {
    if (const auto measured = points_.find(ranks); measured != points_.end()) return measured->second;
    return points_.empty() ? 0 : std::max<Real>(0, through(law_, points_.end(), ranks));
  }

 private:
  /// Takes the simplest law that, without the largest run, foretells that run and all the others.
  bool repeat_match(Real tolerance) {
    for (const Law law : {Law::Constant, Law::Logarithmic, Law::Linear, Law::Quadratic}) {
      if (std::ssize(points_) <= points_needed(law) || !rises(law)) continue;
      const auto close = [&](const auto& point) {
        return std::abs(through(law, std::prev(points_.end()), point.first) - point.second) <= tolerance;
      };
      if (!std::all_of(points_.begin(), points_.end(), close)) continue;
      law_ = law;
      return true;
    }
    return false;
  }

  /// A curve that falls would promise room that nobody has seen.
  [[nodiscard]] bool rises(Law law) const {
    const int last = points_.rbegin()->first;
    return through(law, points_.end(), 1 << 30) >= through(law, points_.end(), last);
  }

  Points points_;
  Law law_ = Law::Constant;
  bool good_ = false;
};

const ResourceUse* find_use(const Verdict& verdict, const std::string& resource) {
  for (const ResourceUse& use : verdict.resources)
    if (use.resource == resource) return &use;
  return nullptr;
}

std::int64_t peak_of(const Observation& run, const std::string& resource) {
  const ResourceUse* use = find_use(run.verdict, resource);
  return use != nullptr ? use->peak : 0;
}

/// Runs that ended at a limit are left out: their peaks are cut off.
template <class Wanted>
FittedCurve curve_of(const std::vector<Observation>& runs, const std::string& resource, Wanted wanted) {
  Points points;
  for (const Observation& run : runs)
    if (run.verdict.outcome == Outcome::Ok && wanted(run)) points[run.ranks] = peak_of(run, resource);
  return FittedCurve(std::move(points));
}

/// What one more rank on a node adds to the peak, at each size of the job that was run in two placements.
FittedCurve share_of_a_rank(const std::vector<Observation>& runs, const std::string& resource) {
  Points points;
  for (const Observation& dense : runs)
    for (const Observation& sparse : runs)
      if (dense.ranks == sparse.ranks && dense.per_node > sparse.per_node && dense.verdict.outcome == Outcome::Ok &&
          sparse.verdict.outcome == Outcome::Ok)
        points[dense.ranks] = static_cast<Real>(peak_of(dense, resource) - peak_of(sparse, resource)) /
                              (dense.per_node - sparse.per_node);
  return FittedCurve(std::move(points));
}

/// A resource's peak at any rank count.
class PeakByRanks {
 public:
  PeakByRanks(const std::vector<Observation>& runs, const ResourceUse& use, int per_node)
      : scope_(use.scope), per_node_(per_node), sparse_(sparsest(runs)),
        node_(curve_of(runs, use.resource, [](const Observation& run) { return run.ranks == run.per_node; })),
        job_(curve_of(runs, use.resource, [&](const Observation& run) { return run.per_node == sparse_; })),
        share_(share_of_a_rank(runs, use.resource)), job_has_full_nodes_(sparse_ == per_node) {}

  [[nodiscard]] Real at(int ranks) const {
    if (job_has_full_nodes_) return job_.at(ranks);
    if (ranks <= per_node_) return node_.at(ranks);
    const Real peak = node_.at(per_node_) + added_by_job(ranks);
    if (!multiplies(ranks)) return peak;
    // That may be one root's alone, or every rank's, of whom a full node has more.
    const Real by_each_rank =
        std::clamp<Real>(share_.at(ranks) - share_.at(per_node_), 0, added_by_job(ranks) / sparse_);
    return peak + (per_node_ - sparse_) * by_each_rank;
  }

  [[nodiscard]] Law law(int ranks) const { return uses_job(ranks) ? job_.law() : node_.law(); }

  [[nodiscard]] bool good(int ranks) const {
    if (multiplies(ranks) && !share_.good()) return false;
    return (!uses_job(ranks) || job_.good()) && (job_has_full_nodes_ || node_.good() || node_.measured(per_node_));
  }

 private:
  static int sparsest(const std::vector<Observation>& runs) {
    int fewest = runs.front().per_node;
    for (const Observation& run : runs) fewest = std::min(fewest, run.per_node);
    return fewest;
  }
  [[nodiscard]] bool uses_job(int ranks) const { return job_has_full_nodes_ || ranks > per_node_; }
  [[nodiscard]] Real added_by_job(int ranks) const { return job_.at(ranks) - job_.at(per_node_); }
  [[nodiscard]] bool multiplies(int ranks) const {
    return scope_ != Scope::Rank && !job_has_full_nodes_ && ranks > per_node_ && added_by_job(ranks) > 0;
  }

  Scope scope_;
  int per_node_;
  int sparse_;       ///< Ranks on a node in the runs of `job_`.
  FittedCurve node_; ///< One node, filling up.
  FittedCurve job_;  ///< More and more nodes, each with the same ranks.
  FittedCurve share_;
  bool job_has_full_nodes_;
};

bool failed_on(const Verdict& verdict, const std::string& resource) {
  return std::any_of(verdict.findings.begin(), verdict.findings.end(), [&](const Finding& finding) {
    return finding.severity == Severity::Failure && finding.resource == resource;
  });
}

/// The lowest count in (passes, fails] whose peak is over the limit.
int first_over(const PeakByRanks& projection, std::int64_t limit, int passes, int fails) {
  while (fails - passes > 1) {
    const int middle = passes + (fails - passes) / 2;
    (std::round(projection.at(middle)) > limit ? fails : passes) = middle;
  }
  return fails;
}

/// `dense` are the runs that are placed as the target is, in ascending order.
Growth grow(const std::vector<Observation>& runs, const std::vector<const Observation*>& dense, const ResourceUse& use,
            JobShape target) {
  const PeakByRanks projection(runs, use, target.per_node);
  Growth growth{.resource = use.resource,
                .unit = use.unit,
                .law = projection.law(target.ranks),
                .good_fit = projection.good(target.ranks),
                .predicted = std::llround(std::min(projection.at(target.ranks), kLargest)),
                .limit = use.limit};
  int passes = 0;
  for (const Observation* run : dense) {
    growth.peaks.push_back(peak_of(*run, use.resource));
    if (growth.fails_from || run->ranks > target.ranks) continue;
    if (failed_on(run->verdict, use.resource)) growth.fails_from = run->ranks;
    if (run->verdict.outcome == Outcome::Ok) passes = run->ranks;
  }
  if (growth.fails_from) growth.predicted = std::max(growth.predicted, growth.peaks.back());
  if (use.limit && growth.predicted > *use.limit && passes < target.ranks)
    growth.fails_from = first_over(projection, *use.limit, passes, growth.fails_from.value_or(target.ranks));
  return growth;
}

} // namespace

Scaling fit_scaling(const std::vector<Observation>& observations, const Verdict& reference, JobShape target) {
  std::vector<const Observation*> dense;
  for (const Observation& run : observations)
    if (run.per_node == std::min(run.ranks, target.per_node)) dense.push_back(&run);
  std::sort(dense.begin(), dense.end(), [](const auto* a, const auto* b) { return a->ranks < b->ranks; });

  Scaling scaling{.target_ranks = target.ranks};
  for (const Observation* run : dense) scaling.measured_ranks.push_back(run->ranks);
  if (dense.empty()) return scaling;

  Verdict used;
  used.resources = reference.resources;
  for (const Observation& run : observations)
    for (const ResourceUse& use : run.verdict.resources)
      if (find_use(used, use.resource) == nullptr) used.resources.push_back(use);
  for (const ResourceUse& use : used.resources) scaling.resources.push_back(grow(observations, dense, use, target));
  return scaling;
}

} // namespace headroom
