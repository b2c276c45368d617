// Attributes of communicators, windows and datatypes.
#pragma once

#include "sim/smpi/mpi/callbacks.hpp"

#include <mpi.h>

#include <functional>
#include <vector>

namespace headroom::smpi {

struct Attribute {
  int keyval;
  void* value;
};
using Attributes = std::vector<Attribute>; ///< Oldest first.

struct Keyval {
  Kind kind = Kind::None;
  KeyFunctions functions{};
  std::size_t uses = 0; ///< The attributes that have it.
};

/// A rank's keys. `owner` is the number of the handle that has the attributes.
class Keyvals {
 public:
  int create(Keyval keyval);
  int free(Kind kind, int* keyval);
  /// Null unless the key is one for this kind of object.
  Keyval* find(Kind kind, int keyval);
  [[nodiscard]] bool is_in_use(int keyval) const;

  int set(Kind kind, Attributes& attributes, MPI_Fint owner, int keyval, void* value);
  int get(Kind kind, const Attributes& attributes, int keyval, void* value, int* flag);
  int erase(Kind kind, Attributes& attributes, MPI_Fint owner, int keyval);
  int copy(const Attributes& attributes, MPI_Fint owner, Attributes& copies);
  /// Newest first, as MPI_Finalize must.
  int clear(Attributes& attributes, MPI_Fint owner);

 private:
  void add(Attributes& attributes, int keyval, void* value);
  int erase_known(Attributes& attributes, MPI_Fint owner, int keyval);

  std::vector<Keyval> keyvals_;
};

} // namespace headroom::smpi
