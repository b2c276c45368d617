// Why a resource ran out, or grows.
#pragma once

#include "blame.hpp"

namespace headroom {

/// Sets the holders, the cause with its rivals, and the change to make, unless the model has named them. It goes only
/// by what has happened so far, so that a run, which ends here, and a survey give the same cause.
void diagnose(Finding& finding, const Breach& breach, const std::vector<HolderEvidence>& suspects, RunEvidence& run);

/// The cause for a holder that is known to grow: `Leak` if its handles are lost, and `LiveDemand` if they are kept.
Reason explain_growth(const HolderEvidence& suspect, std::string_view unit);

/// Notes what the rest of a run showed of a leak: `later` is the same resource's account at its end.
void add_what_followed(Finding& finding, const ResourceAccount& later, const Origin& largest);

} // namespace headroom
