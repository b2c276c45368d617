// The simulated machine, as the user asks for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace headroom::platform {

inline constexpr int kDefaultRanksPerNode = 64;
inline constexpr int kMostRanks = 65536;

struct MachineSpec {
  std::string platform{}; ///< A shipped cluster or a file. Empty to generate one.
  std::filesystem::path hostfile{};
  std::optional<int> ranks_per_node{};
  std::optional<std::int64_t> node_memory{};
  std::optional<std::int64_t> shm_size{};
};

} // namespace headroom::platform
