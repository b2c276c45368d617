// Every finding has a permanent code, with a page in docs/explain.
#pragma once

#include "models/api/finding.hpp"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace headroom::report {

struct FindingCode {
  std::string_view id;
  std::string_view name;
  std::vector<std::string_view> resources; ///< The main one first; empty for any.
  std::optional<FindingKind> kind;         ///< Empty for any.

  [[nodiscard]] std::string_view page() const;
  /// The sentence under the page's heading.
  [[nodiscard]] std::string_view title() const;
  /// The paragraph under that, on one line.
  [[nodiscard]] std::string description() const;
};

std::span<const FindingCode> codes();
const FindingCode& code_of(const Finding& finding);

} // namespace headroom::report
