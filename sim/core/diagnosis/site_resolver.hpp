#pragma once

#include "models/api/finding.hpp"

#include <functional>

namespace headroom {

/// Gives the source lines of a call stack. It is slow, so it is called only for what is reported.
using SiteResolver = std::function<Site(SiteId)>;

} // namespace headroom
