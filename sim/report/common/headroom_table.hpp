// What each profile of a survey has left of each resource.
#pragma once

#include "sim/core/verdict.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace headroom::report {

struct HeadroomTable {
  std::vector<std::string> columns; ///< Resources.
  /// Resources that are the same under many profiles, or that few of them have: "tags: no limit under every profile".
  std::vector<std::string> asides;
};

HeadroomTable headroom_table(const Report& report);
std::string headroom_cell(const Verdict& verdict, std::string_view resource);

inline constexpr std::string_view kHeadroomLegend =
    "any: no limit;  >: at least;  ?: unknown, not judged;  -: not used;  ~: fitted or assumed";

} // namespace headroom::report
