// How use grows with the rank count. Profiles that measured the same peaks share a row.
#pragma once

#include "sim/core/verdict.hpp"

#include <string>
#include <vector>

namespace headroom::report {

struct ScalingRow {
  std::vector<std::string> cells;
  std::vector<std::string> outcomes{}; ///< "fails from 2048 ranks (limit 2 GiB): cray-xc"
  bool fails = false;
};

struct ScalingTable {
  std::string caption;
  std::vector<std::string> headings;
  std::vector<ScalingRow> rows; ///< None without a forecast over ranks.
};

ScalingTable scaling_table(const Report& report);

} // namespace headroom::report
