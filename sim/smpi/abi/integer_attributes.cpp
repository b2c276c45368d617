#include "integer_attributes.hpp"

#include <set>

namespace headroom::smpi {
namespace {

std::set<const void*> integer_cells;

} // namespace

void* integer_attribute(MPI_Aint value) {
  static std::set<MPI_Aint> values;
  const MPI_Aint* cell = &*values.insert(value).first;
  integer_cells.insert(cell);
  return const_cast<MPI_Aint*>(cell); // NOLINT(cppcoreguidelines-pro-type-const-cast): attributes are void*.
}

bool is_integer_attribute(const void* value) { return integer_cells.contains(value); }

MPI_Aint attribute_value(const void* value) {
  return is_integer_attribute(value) ? *static_cast<const MPI_Aint*>(value) : reinterpret_cast<MPI_Aint>(value);
}

MPI_Aint attribute_value(Kind owner, int keyval, void* value) {
  if (keyval >= 0 || (owner == Kind::Window && keyval == MPI_WIN_BASE)) return attribute_value(value);
  return owner == Kind::Window && keyval == MPI_WIN_SIZE ? *static_cast<MPI_Aint*>(value) : *static_cast<int*>(value);
}

} // namespace headroom::smpi
