#include "exit_code.hpp"

#include "sim/report/common/queries.hpp"

#include <algorithm>

namespace headroom {

int exit_code(const Report& report, FailOn fail_on) {
  const auto any = [&](auto holds) { return std::ranges::any_of(report.verdicts, holds); };
  if (any([](const Verdict& v) { return v.outcome == Outcome::Limit || report::first_to_fail(v) != nullptr; }))
    return 3;
  if (any([](const Verdict& v) { return v.outcome == Outcome::ProgramFailed; })) return 1;
  if (fail_on.leak && any([](const Verdict& v) { return report::first_leak(v) != nullptr; })) return 4;
  if (any([](const Verdict& v) { return v.outcome == Outcome::Incomplete; })) return 5;
  return 0;
}

} // namespace headroom
