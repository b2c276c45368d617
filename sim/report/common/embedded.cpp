#include "embedded.hpp"

#include <map>

namespace headroom::report {

std::string_view embedded(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "embedded_files.inc"
  };
  const auto found = files.find(name);
  return found == files.end() ? "" : found->second;
}

} // namespace headroom::report
