// What each profile makes of the sizes that calls have at the target.
#pragma once

#include "size_laws.hpp"
#include "target.hpp"

namespace headroom::forecast {

struct SizeOutlook {
  std::optional<Finding> hang{}; ///< With its first count.
  bool is_sure = false;          ///< It hangs at either end of the sizes' ranges, and on small and on large nodes.
  std::optional<Finding> uneven_hang{}; ///< At the first count whose grid makes a message too large.
  std::vector<Unjudged> unjudged{};
};

/// In the order of the profiles.
std::vector<SizeOutlook> judge_sizes(const SizeLaws& sizes, const RankTarget& target, const CountFamily& counts,
                                     const std::vector<Profile>& profiles, StackTable& stacks, FitCache& fits);

} // namespace headroom::forecast
