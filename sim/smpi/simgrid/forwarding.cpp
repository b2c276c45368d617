#include "forwarding.hpp"

#include <dlfcn.h>

namespace headroom::smpi {
namespace {

const link_map* library_at(void* address) {
  dl_find_object found{};
  return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : nullptr;
}

} // namespace

bool is_internal(void* address) {
  static const link_map* const layer = library_at(reinterpret_cast<void*>(&is_internal));
  static const link_map* const simgrid = library_at(function_of_smpi("PMPI_Init"));
  const link_map* const library = library_at(address);
  return library == layer || library == simgrid;
}

void* function_of_smpi(const char* name) { return dlsym(RTLD_NEXT, name); }

} // namespace headroom::smpi
