#include "forwarding.hpp"

#include "sim/smpi/runtime/process.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace headroom::smpi {
namespace {

const link_map* library_at(void* address) {
  dl_find_object found{};
  return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : nullptr;
}

} // namespace

int unsupported() {
  Process& process = me();
  process.fail(Ending::Type::Unsupported,
               fmt::format("rank {} called {}, which cannot be simulated", process.rank, process.level().call->name));
}

bool is_internal(void* address) {
  static const link_map* const layer = library_at(reinterpret_cast<void*>(&is_internal));
  static const link_map* const simgrid = library_at(function_of_smpi("PMPI_Init"));
  const link_map* const library = library_at(address);
  return library == layer || library == simgrid;
}

void* function_of_smpi(const char* name) { return dlsym(RTLD_NEXT, name); }

} // namespace headroom::smpi
