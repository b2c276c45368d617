#include "size_outlook.hpp"

#include "resource_forecast.hpp"
#include "sim/core/diagnosis/phrases.hpp"
#include "sim/report/common/queries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::forecast {
namespace {

constexpr int kSmallNode = 2;

const Finding* hang_in(const Verdict& verdict) {
  const Finding* failure = report::first_failure(verdict);
  return failure != nullptr && failure->kind == FindingKind::Deadlock && !failure->resource.empty() ? failure : nullptr;
}

class SizeJudge {
 public:
  SizeJudge(const SizeLaws& sizes, const RankTarget& target, StackTable& stacks, FitCache& fits)
      : sizes_(sizes), target_(target), stacks_(stacks), fits_(fits),
        large_node_(target.has_network() ? std::clamp(sizes.widest_ranks() / 2, 1, target.per_node) : target.per_node),
        small_node_(target.has_network() ? std::min(kSmallNode, large_node_) : large_node_) {}

  void judge_messages(const std::vector<Profile>& profiles, const CountFamily& counts,
                      std::vector<SizeOutlook>& outlooks) {
    std::vector<int> nodes{large_node_};
    if (small_node_ != large_node_) nodes.push_back(small_node_);
    for (const int per_node : nodes) {
      const Report report = replay_messages(profiles, target_.ranks, &Range::high, per_node);
      for (std::size_t i = 0; i < profiles.size(); ++i) {
        for (const Unjudged& doubt : report.verdicts[i].unjudged)
          if (doubt.resource == "eager-buffers")
            leave_unjudged(outlooks[i].unjudged,
                           {doubt.resource, "messages grow with the rank count, and " + doubt.why});
        if (hang_in(report.verdicts[i]) != nullptr && !outlooks[i].hang)
          find_first_hang(profiles[i], per_node, counts, outlooks[i]);
      }
    }
  }

  /// A grid is at its worst for a prime count, which may hang although the target does not.
  void judge_uneven_counts(const std::vector<Profile>& profiles, const CountFamily& counts,
                           std::vector<SizeOutlook>& outlooks) {
    const std::vector<int> records = sizes_.record_counts(target_.ranks, counts, fits_);
    if (records.empty()) return;
    const Report worst = replay_messages(profiles, records.back(), &Range::best, large_node_);
    for (std::size_t i = 0; i < profiles.size(); ++i) {
      if (hang_in(worst.verdicts[i]) == nullptr) continue;
      const int first = *std::ranges::partition_point(records.begin(), records.end() - 1, [&](int count) {
        return !hang(profiles[i], count, &Range::best, large_node_);
      });
      outlooks[i].uneven_hang = hang(profiles[i], first, &Range::best, large_node_);
      if (outlooks[i].uneven_hang) set_first_count(*outlooks[i].uneven_hang, first);
    }
  }

  /// The blocks are larger than they will be, for their sum to be right, so a failure here is only a doubt.
  void judge_collectives(const std::vector<Profile>& profiles, std::vector<SizeOutlook>& outlooks) {
    const Report report =
        replay::replay(*sizes_.with_collectives_of(target_.ranks, stacks_, fits_), profiles, on_nodes_of(large_node_));
    for (std::size_t i = 0; i < profiles.size(); ++i) {
      const Finding* failure = report::first_failure(report.verdicts[i]);
      if (report::is_unjudged(report.verdicts[i], "int32") || (failure != nullptr && failure->resource == "int32"))
        leave_unjudged(
            outlooks[i].unjudged,
            {"int32",
             fmt::format("on {} ranks a collective call moves 2^31 bytes or more in all, which is not known to work",
                         grouped(target_.ranks))});
    }
  }

 private:
  /// Other limits are forecast by their own laws.
  [[nodiscard]] static replay::MachineOverrides on_nodes_of(int per_node) {
    return {.node = {per_node, std::nullopt, Limit{.known = true}, Limit{.known = true}}};
  }

  Report replay_messages(const std::vector<Profile>& profiles, int ranks, SizeLaws::Bound bound, int per_node) {
    return replay::replay(*sizes_.with_messages_of(ranks, bound, stacks_, fits_), profiles, on_nodes_of(per_node));
  }

  std::optional<Finding> hang(const Profile& profile, int ranks, SizeLaws::Bound bound, int per_node) {
    const Report report = replay_messages({profile}, ranks, bound, per_node);
    const Finding* found = hang_in(report.verdicts.front());
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }

  void find_first_hang(const Profile& profile, int per_node, const CountFamily& counts, SizeOutlook& outlook) {
    outlook.is_sure = hang(profile, target_.ranks, &Range::low, large_node_) &&
                      hang(profile, target_.ranks, &Range::low, small_node_);
    const SizeLaws::Bound bound = outlook.is_sure ? &Range::best : &Range::high;
    int low = std::min(sizes_.widest_ranks(), target_.ranks - 1);
    int high = target_.ranks;
    while (high - low > 1) {
      const int middle = low + (high - low) / 2;
      (hang(profile, middle, bound, per_node) ? high : low) = middle;
    }
    high = std::min(counts.next(high), target_.ranks);
    outlook.hang = hang(profile, high, bound, per_node);
    if (!outlook.hang) outlook.hang = hang(profile, high = target_.ranks, &Range::high, per_node);
    if (!outlook.hang) return;
    if (const auto at_target = hang(profile, target_.ranks, &Range::high, per_node))
      outlook.hang->remedies = at_target->remedies;
    outlook.hang->notes.push_back(
        fmt::format("the message grows with the rank count; this is the run on {} ranks, with the sizes of {}",
                    sizes_.widest_ranks(), grouped(high)));
    set_first_count(*outlook.hang, high);
  }

  const SizeLaws& sizes_;
  const RankTarget& target_;
  StackTable& stacks_;
  FitCache& fits_;
  int large_node_;
  int small_node_;
};

} // namespace

std::vector<SizeOutlook> judge_sizes(const SizeLaws& sizes, const RankTarget& target, const CountFamily& counts,
                                     const std::vector<Profile>& profiles, StackTable& stacks, FitCache& fits) {
  std::vector<SizeOutlook> outlooks(profiles.size());
  SizeJudge judge(sizes, target, stacks, fits);
  if (sizes.do_messages_grow(target.ranks, fits)) judge.judge_messages(profiles, counts, outlooks);
  judge.judge_uneven_counts(profiles, counts, outlooks);
  if (sizes.do_collectives_pass_int32(target.ranks, fits)) judge.judge_collectives(profiles, outlooks);
  return outlooks;
}

} // namespace headroom::forecast
