// Makes the files from which each rank gets its copies of the program and of its libraries.
#pragma once

#include "libraries.hpp"
#include "sim/smpi/job.hpp"

namespace headroom::cli {

/// `files` ends with the program. In the result they need each other's copies, and the layer in place of MPICH.
std::vector<smpi::LoadedFile> make_parts(const std::vector<Library>& files, Supervisor& supervisor);

} // namespace headroom::cli
