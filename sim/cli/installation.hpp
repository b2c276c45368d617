// Where headroom's own files are. The build folder and an installed tree have the same layout.
#pragma once

#include <filesystem>

namespace headroom::cli {

/// A folder of share/headroom: "profiles", "clusters" or "docs".
inline std::filesystem::path data_folder(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "share" / "headroom" / name;
}

} // namespace headroom::cli
