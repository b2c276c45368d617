// A program may bring a newer C++ or Fortran runtime than headroom has loaded. One process can have only one of each,
// and the newer serves both, so headroom starts anew with it.
#pragma once

#include "libraries.hpp"

namespace headroom::launch {

/// Thrown before anything has run or been written.
struct NewerRuntimes {
  Words paths;
};

void demand_newer_runtimes(const LibraryPaths& of_program);
/// Returns only if that fails, and has then said so.
void restart_with(const NewerRuntimes& runtimes, const Words& arguments);
/// First of all in `main`: the program must get the environment that the user gave.
void forget_restart();

} // namespace headroom::launch
