// What an MPI_File stands for.
#pragma once

#include "disk_file.hpp"
#include "sim/core/mpi/ownership.hpp"
#include "sim/smpi/mpi/datatypes/datatypes.hpp"
#include "sim/smpi/mpi/environment/info.hpp"

#include <optional>
#include <string>

namespace headroom::smpi {

/// What the ranks that opened a file together share.
struct SharedFile {
  std::string path;
  int amode = 0;
  int open_error = MPI_SUCCESS;
  std::shared_ptr<DiskFile> disk;
  std::int64_t pointer = 0;        ///< In etypes, as all positions are.
  std::int64_t first_position = 0; ///< Where the pointers stood when it was opened.
  std::size_t holders = 0;
};

struct FileView {
  std::int64_t displacement = 0;
  DatatypePtr etype = datatype_of(MPI_BYTE);
  DatatypePtr filetype = etype;
  std::string representation = "native";

  [[nodiscard]] std::int64_t unit() const { return etype->layout->size; }
  [[nodiscard]] bool is_external() const { return representation == "external32"; }
};

struct OpenFile {
  [[nodiscard]] bool has_mode(int mode) const { return (shared->amode & mode) != 0; }
  /// In a collective call that waits for all: each rank gives a value, and the first to go on runs `act` on those, by
  /// rank. Each gets its own value back as `act` has left it, and the error that `act` returned.
  int act_together(std::int64_t& value, const std::function<int(std::vector<std::int64_t>&)>& act) const;

  std::shared_ptr<SharedFile> shared;
  std::shared_ptr<const Group> group;
  int rank = 0;
  FileView view{};
  std::int64_t pointer = 0;
  bool atomic = false;
  Info hints{};
  MPI_Errhandler handler = MPI_ERRORS_RETURN;
  std::optional<MPI_Status> split{}; ///< The result of an access that has been begun and not ended.
};

OpenFile& file_of(MPI_File file);

} // namespace headroom::smpi
