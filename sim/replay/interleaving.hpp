#pragma once

#include "traces/formats/trace.hpp"

namespace headroom::replay {

/// Merges the ranks' streams by their times, as far as the MPI standard allows that order. Within a
/// millisecond the ranks take turns, and a sender that is ahead goes last: the order of reading must
/// not make a flood of messages.
std::unique_ptr<trace::Sequence> interleave(std::unique_ptr<trace::Streams> streams);

} // namespace headroom::replay
