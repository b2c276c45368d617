// The names and hints that a program gives its objects.
#pragma once

#include <mpi.h>

#include <span>
#include <string>

namespace headroom::smpi {

int set_name(std::string& name, const char* given);
int give_text(const std::string& text, char* place, int* length);

/// An object's `hints` are an info object of its own, or null while it has none.
int add_hints(MPI_Info& hints, MPI_Info given);
int copy_hints(MPI_Info hints, MPI_Info* copy);
bool has_hint(MPI_Info hints, const char* key);

struct Hint {
  const char* key;
  const char* usual;
};
/// Gives every hint that is `known`, also those that the program has not set, and no other.
int copy_hints(MPI_Info hints, std::span<const Hint> known, MPI_Info* copy);

} // namespace headroom::smpi
