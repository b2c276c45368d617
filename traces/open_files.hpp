#pragma once

#include <sys/resource.h>

namespace headroom {

/// For work that keeps a file open for each rank.
inline void allow_many_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

} // namespace headroom
