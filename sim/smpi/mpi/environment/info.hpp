// Info objects, and the hints that communicators, windows and files keep in one.
#pragma once

#include <mpi.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::smpi {

struct KnownHint {
  const char* key;
  const char* usual;
};

class Info {
 public:
  [[nodiscard]] const std::string* find(std::string_view key) const;
  void set(std::string_view key, std::string_view value);
  /// Sets every key of an info object of the program's, which may be MPI_INFO_NULL.
  void add(MPI_Info given);
  /// Has every hint that is `known`, also those that the program has not set, and no other.
  [[nodiscard]] Info restricted_to(std::span<const KnownHint> known) const;

  std::vector<std::pair<std::string, std::string>> entries; ///< In the order in which their keys were first set.
};

/// Null for a handle that is null or not valid.
Info* find_info(MPI_Info info);
/// Gives the program a new info object.
int give_info(Info info, MPI_Info* place);

} // namespace headroom::smpi
