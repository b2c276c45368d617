// A rank may wait for a store into a window without calling MPI. Ranks take turns, so it has to be interrupted.
#pragma once

namespace headroom::smpi {

/// From the first window on, a rank that keeps running through the same states lets the others run.
void watch_for_spinning();
/// Lets them run if there are windows, and `code` is that of the calling rank's program. Gives whether it did.
bool yield_if_rank(const void* code);

} // namespace headroom::smpi
