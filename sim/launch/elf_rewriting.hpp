// Rewrites, with patchelf, the files from which each rank gets its copies of the program and of its libraries.
#pragma once

#include "libraries.hpp"
#include "sim/smpi/job.hpp"

namespace headroom::launch {

/// `files` ends with the program. In the result they need each other's copies, and the SMPI layer in place of MPICH.
std::vector<smpi::LoadedFile> prepare_copies(const std::vector<ElfFile>& files, process::Supervisor& supervisor);

} // namespace headroom::launch
