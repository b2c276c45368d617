// What an MPI_File of the program points to.
#pragma once

#include "sim/smpi/mpi/datatypes/datatypes.hpp"
#include "disk_file.hpp"
#include "sim/core/mpi/ownership.hpp"

#include <optional>
#include <string>

namespace headroom::smpi {

/// What the ranks that opened a file together share.
struct FileTeam {
  std::string path;
  int amode = 0;
  int open_error = MPI_SUCCESS;
  std::shared_ptr<DiskFile> disk;
  std::int64_t pointer = 0;        ///< In etypes, as all positions are.
  std::int64_t first_position = 0; ///< Where the pointers stood when it was opened.
  std::size_t holders = 0;

  std::vector<std::int64_t> brought; ///< To the present meeting, by rank.
  std::vector<std::int64_t> places;  ///< Of each rank's data in the last ordered access.
  std::int64_t last_offset = 0;      ///< Of the shared pointer before the last change of view, in bytes.
  int error = MPI_SUCCESS;           ///< Of the last meeting.
  std::size_t arrived = 0;
  std::uint64_t meetings = 0;
};

struct View {
  std::int64_t displacement = 0;
  DatatypePtr etype = datatype_of(MPI_BYTE);
  DatatypePtr filetype = etype;
  std::string representation = "native";

  [[nodiscard]] std::int64_t unit() const { return etype->layout->size; }
  [[nodiscard]] bool is_external() const { return representation == "external32"; }
};

struct File {
  [[nodiscard]] bool has_mode(int mode) const { return (team->amode & mode) != 0; }
  /// Waits for all the ranks that share the file. The last to come runs `act`, whose error they all get.
  int meet(std::int64_t value, const std::function<int()>& act) const;

  std::shared_ptr<FileTeam> team;
  std::shared_ptr<const Group> group;
  int rank = 0;
  View view{};
  std::int64_t pointer = 0;
  bool atomic = false;
  MPI_Info info = MPI_INFO_NULL;
  std::optional<MPI_Status> split{}; ///< The result of an access that has been begun and not ended.
};

inline File& file_of(MPI_File file) { return *reinterpret_cast<File*>(file); }

} // namespace headroom::smpi
