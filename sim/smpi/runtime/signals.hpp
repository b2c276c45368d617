// Crashes, touches of closed pages, and requests to stop.
#pragma once

#include <csignal>
#include <string>

namespace headroom::smpi {

/// One large frame can reach far beyond its stack, and would write into another rank's. A guard takes only addresses.
inline constexpr long kGuardBytes = 128 << 20;

/// After SimGrid has started, since it installs handlers of its own.
void install_signal_handlers();
/// What the program has asked to be done about SIGSEGV.
struct sigaction& programs_fault_handler();

/// The option that sends SimGrid's messages to where the handler for its aborts can read them.
std::string simgrid_log_option();
/// The last thing that SimGrid said there, on one line.
std::string simgrid_last_words();

} // namespace headroom::smpi
