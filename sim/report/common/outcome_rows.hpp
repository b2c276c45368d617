// The libraries of a survey, with those of the same outcome in one row.
#pragma once

#include "faults.hpp"

namespace headroom::report {

struct OutcomeRow {
  VerdictStatus status = VerdictStatus::Pass;
  std::string reason{}; ///< When they fail, or why they pass the line of the first fault.
  std::vector<const Verdict*> verdicts{};
};

/// Of the libraries of interest, the worst and earliest first.
std::vector<OutcomeRow> outcome_rows(const Report& report, const std::vector<Fault>& faults);

/// "cray-ex (frontier, lumi)"
std::string name_with_machines(const Verdict& verdict);

} // namespace headroom::report
