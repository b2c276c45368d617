#pragma once

#include "sim/core/verdict.hpp"

namespace headroom {

/// What turns a run without a failure into exit 4.
struct FailOn {
  bool leak = false;
  bool risk = false;
  bool unjudged = false;
  std::optional<double> percent{}; ///< Some resource is fuller than this.

  /// Adds the words of a list such as "leak,80%". Throws UserError.
  void add(std::string_view list);
  [[nodiscard]] bool matches(const Finding& finding) const;
  [[nodiscard]] bool matches(const ResourceUse& use) const;
  /// Whether the verdict has anything that does.
  [[nodiscard]] bool matches(const Verdict& verdict) const;
};

/// What `fail_on` matches that is no finding, and so would not stand out in a report.
std::vector<std::string> gate_reasons(const Report& report, FailOn fail_on);

/// 3 for a limit, else 1 for a failure of the program's own, else 4, else 5 for cut events, else 0.
int exit_code(const Report& report, FailOn fail_on = {});

} // namespace headroom
