// Host files, as smpirun, MPICH and Open MPI write them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace headroom::platform {

struct HostEntry {
  std::string host;
  std::optional<int> slots{};
  std::string origin{}; ///< "hosts.txt:3"
};

/// Lines are HOST, HOST:COUNT or HOST slots=COUNT, with # comments. Throws UserError with file and line.
std::vector<HostEntry> read_hostfile(const std::filesystem::path& path);

/// The host of each rank. Entries without a count take `default_slots`, and the list repeats until all
/// ranks have a place. 0 ranks means one for each slot.
std::vector<std::string> place_ranks(const std::vector<HostEntry>& entries, int default_slots, int ranks);

} // namespace headroom::platform
