// The finding on holders whose use grows with the length of the run.
#pragma once

#include "blame.hpp"
#include "forecast.hpp"

namespace headroom {

/// Some of one owner's holdings in one account, the largest first.
struct GrowingHolders {
  const ResourceAccount* account = nullptr;
  int owner = 0;
  std::vector<const Holding*> holdings{};

  /// The log of the owner's use up to the last growth of the first. What follows belongs to the program's ending.
  [[nodiscard]] std::vector<Rise> rises() const;
  /// As `Rise::grown` names the first.
  [[nodiscard]] std::uint32_t first_number() const;
};

/// A finding that names `blamed`, with no kind, cause or remedy yet.
Finding finding_on(const ResourceAccount& account, int owner, const std::vector<HolderEvidence>& suspects,
                   const HolderEvidence& blamed);

/// A warning, with the holders as they were when the growth ended, and a forecast if the resource has a limit.
Finding leak_finding(const GrowingHolders& growing, RunEvidence& run);

/// The requests of one call as a holding, whether the library charges for them or not.
Holding holding_of_dropped(const Survivors& requests);
/// A warning on requests that cost this library nothing, as it has handed out a built-in handle for each.
Finding dropped_requests_finding(const Survivors& requests, RunEvidence& run);

/// One object can hold several resources, and one call of a library many objects: a line of the user's is named once.
bool names_line(const std::vector<Finding>& findings, const std::string& call, const Site& site);

} // namespace headroom
