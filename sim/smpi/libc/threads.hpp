// The threads that a program starts. They compute freely, but only a rank's own thread may call MPI.
#pragma once

#include "models/api/call.hpp"

namespace headroom::smpi {

class Process;

namespace threads {

/// The calling rank, or the one that started the calling thread.
Process* owner();
/// Ends the run, naming the call and its line.
[[noreturn]] void refuse(const Call& call);
/// Never returns if another thread is ending the run that way.
void yield_to_refusal();
/// The same, before a deadlock is judged: ranks may stand still only because a thread has yet to make its call.
void await_refusal();

} // namespace threads
} // namespace headroom::smpi
