#pragma once

#include "units.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>

namespace headroom {

inline std::optional<std::int64_t> number_after(const std::string& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string word; !label.empty() && file >> word && word != label;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// What the machine, and any container around this process, can give without swapping or killing.
inline std::int64_t available_memory() {
  if (const char* given = std::getenv("HEADROOM_REAL_MEMORY")) return parse_size(given);
  std::int64_t available = number_after("/proc/meminfo", "MemAvailable:").value_or(0) * 1024;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    for (std::filesystem::path group = "/sys/fs/cgroup" + line.substr(3); group != "/sys/fs";
         group = group.parent_path())
      if (const auto most = number_after(group / "memory.max", ""))
        available = std::min(available, *most - number_after(group / "memory.stat", "anon").value_or(0));
  }
  return available - available / 8; // For page tables, small blocks and headroom itself.
}

} // namespace headroom
