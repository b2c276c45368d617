// Where headroom's own files are. The build folder and an installed tree have the same layout.
#pragma once

#include <filesystem>

namespace headroom {

inline std::filesystem::path installed(const std::filesystem::path& relative) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

/// A folder of share/headroom: "profiles", "clusters" or "docs".
inline std::filesystem::path data_folder(const char* name) { return installed("share/headroom") / name; }

} // namespace headroom
