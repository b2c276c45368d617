// Attributes of communicators, windows and datatypes. The callbacks must get the program's handles, not SMPI's.
#pragma once

#include "models/api/call.hpp"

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
  /// Either may be empty. `owner` is the handle of what has the attribute.
  std::function<int(void* owner, int keyval, void* value, void** copy, int* keep)> copy{};
  std::function<int(void* owner, int keyval, void* value)> erase{};
  std::size_t uses = 0; ///< The attributes that have it.
};

class Keyvals {
 public:
  int create(Keyval keyval);
  int free(Kind kind, int* keyval);
  /// Null unless the key is one for this kind of object.
  Keyval* find(Kind kind, int keyval);
  [[nodiscard]] bool is_in_use(int keyval) const;

  int set(Kind kind, Attributes& attributes, void* owner, int keyval, void* value);
  int get(Kind kind, const Attributes& attributes, int keyval, void* value, int* flag);
  int erase(Kind kind, Attributes& attributes, void* owner, int keyval);
  int copy(const Attributes& attributes, void* owner, Attributes& copies);
  /// Newest first, as MPI_Finalize must.
  int clear(Attributes& attributes, void* owner);

 private:
  void add(Attributes& attributes, int keyval, void* value);
  int erase_known(Attributes& attributes, void* owner, int keyval);

  std::vector<Keyval> keyvals_;
};

} // namespace headroom::smpi
