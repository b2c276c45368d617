// What `headroom trace info` and `headroom trace dump` print. Both throw trace::Error.
#pragma once

#include "traces/formats/trace.hpp"

#include <functional>

namespace headroom::replay {

/// Takes a line without its end. It may hold any bytes of the trace's texts.
using Print = std::function<void(const std::string&)>;

void summarise(trace::Sequence& events, const Print& print);
void dump(trace::Sequence& events, std::optional<Rank> only, const Print& print);

} // namespace headroom::replay
