// An MPI call that a library made, in the words of the user who called that library.
#pragma once

#include "models/api/finding.hpp"

namespace headroom {

struct LibraryCall {
  std::string name;           ///< What the user called. Empty if the stack does not say.
  std::string_view release{}; ///< The call that gives back what it took. Empty if none is known.
  std::string_view object{};  ///< What that call is given: "solver".
};

/// Empty where the program has called MPI itself. `kind` is what the call has made.
std::optional<LibraryCall> library_call_at(const Site& site, Kind kind = Kind::None);

/// Whether the stack passes through a function that shuts a library down.
bool shuts_library_down(const Site& site);

/// Whether both stacks are the same from the user's line outwards.
bool have_same_user_lines(const Site& one, const Site& other);

} // namespace headroom
