// The processes that a rank forks.
#pragma once

namespace headroom::smpi {

/// In such a process: ends it as `exit` would, without the handlers of the simulation.
[[noreturn]] void exit_child(int status);

} // namespace headroom::smpi
