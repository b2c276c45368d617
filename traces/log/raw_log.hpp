// The file that the recorder writes for each process: this header, then records up to `length`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace headroom::trace {

inline constexpr const char* kLogFolderVariable = "HEADROOM_LOGS";
inline constexpr std::string_view kLogSuffix = ".hrlog";

struct LogHeader {
  static constexpr std::array<char, 8> kMagic{'\x89', 'H', 'R', 'L', '\r', '\n', '\x1a', '\n'};
  static constexpr std::uint32_t kVersion = 2; ///< As that of the trace format.
  static constexpr std::int32_t kNoRank = -1;  ///< MPI_Init has not returned, or the process was spawned.

  std::array<char, 8> magic = kMagic;
  std::uint32_t version = kVersion;
  std::int32_t rank = kNoRank;
  std::int32_t ranks = 0;
  std::int32_t error = 0;   ///< The errno that stopped the recording.
  std::uint64_t length = 0; ///< Of the records. It grows only when one is whole.
};

} // namespace headroom::trace
