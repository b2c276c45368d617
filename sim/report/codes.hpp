// Every finding has a permanent code, with a page in docs/explain.
#pragma once

#include "models/api/finding.hpp"

#include <optional>
#include <span>
#include <string_view>

namespace headroom::report {

struct Code {
  std::string_view id;
  std::string_view name;
  std::string_view resource;       ///< Empty for any.
  std::optional<FindingKind> kind; ///< Empty for any.
  std::string_view title;
};

std::span<const Code> codes();
const Code& code_of(const Finding& finding);

} // namespace headroom::report
