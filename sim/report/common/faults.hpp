// A survey's findings as the faults of the program: one for each change that it needs.
#pragma once

#include "queries.hpp"

namespace headroom::report {

/// One line can leak under one library and exhaust another, or fail in different calls.
struct Fault {
  std::vector<FindingGroup> groups; ///< The first has the earliest failure.

  [[nodiscard]] const ProfileFinding& first() const { return groups.front().front(); }
  [[nodiscard]] bool has(const Finding& finding) const;
};

/// The user has named the profile, or its library is in use today.
bool is_of_interest(const Verdict& verdict, const Report& report);

/// Those that a library of interest has come first, and notes last.
std::vector<Fault> faults_of(const Report& report);

} // namespace headroom::report
