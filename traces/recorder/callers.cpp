#include "callers.hpp"

#include <algorithm>

namespace headroom::recorder {

CodeOwner code_in(const std::string& file, const std::string& library_file) {
  const std::string_view name = std::string_view(file).substr(file.rfind('/') + 1);
  const auto is_named = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
  };
  if (file == library_file || is_named({"libheadroom-", "mca_", "libmca_", "libopen-pal", "libopen-rte", "libpmix",
                                        "libucp.", "libucs.", "libuct.", "libfabric", "libpsm"}))
    return CodeOwner::Library;
  return is_named({"libmpifort", "libmpichfort", "libmpi_mpifh", "libmpi_usempi", "libmpi_ilp64", "libmpi_cxx",
                   "libmpicxx", "libmpichcxx"})
             ? CodeOwner::Binding
             : CodeOwner::Program;
}

} // namespace headroom::recorder
