// The functions of MPICH's library beside the calls of the table.
#include "interface.hpp"
#include "sim/smpi/abi/integer_attributes.hpp"
#include "sim/smpi/converting_calls.hpp"

#include <cstring>

namespace headroom::smpi::mpich {
namespace {

int copy_status(const void* from, void* to) {
  std::memcpy(to, from, sizeof(MPI_Status));
  return MPI_SUCCESS;
}

/// Through these two the Fortran bindings set and get attributes, which are integers to them.
template <auto Set> int set_integer(int owner, int keyval, MPI_Aint value) {
  return Set(owner, keyval, integer_attribute(value), Language::C, HEADROOM_CALLER);
}

template <auto Get> int get_integer(int owner, int keyval, MPI_Aint* value, int* flag) {
  void* found = nullptr;
  const int code = Get(owner, keyval, static_cast<void*>(&found), flag, Language::C, HEADROOM_CALLER);
  if (code == MPI_SUCCESS && *flag != 0) *value = attribute_value(found);
  return code;
}

/// The Fortran bindings tell the library about their compiler.
int take_note() { return MPI_SUCCESS; }

} // namespace

std::vector<NamedFunction> MpichInterface::own_entries() const {
  std::vector<NamedFunction> all = callback_entries();
  all.insert(all.end(), {{"MPI_Status_c2f08", copy_status},
                         {"MPI_Status_f082c", copy_status},
                         {"MPI_Status_f2f08", copy_status},
                         {"MPI_Status_f082f", copy_status},
                         {"MPI_Abi_set_fortran_info", take_note},
                         {"MPI_Abi_set_fortran_booleans", take_note},
                         {"MPIR_Dup_fn", duplicate_attribute},
                         {"MPII_Comm_set_attr", set_integer<c_Comm_set_attr>},
                         {"MPII_Type_set_attr", set_integer<c_Type_set_attr>},
                         {"MPII_Win_set_attr", set_integer<c_Win_set_attr>},
                         {"MPII_Comm_get_attr", get_integer<c_Comm_get_attr>},
                         {"MPII_Type_get_attr", get_integer<c_Type_get_attr>},
                         {"MPII_Win_get_attr", get_integer<c_Win_get_attr>}});
  return all;
}

} // namespace headroom::smpi::mpich
