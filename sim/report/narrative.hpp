// A finding told in words, for the formats to lay out each in its own way.
#pragma once

#include "digest.hpp"

#include <string>
#include <vector>

namespace headroom::report {

struct Statement {
  std::string label;
  std::string text;
};

/// "error", "warning" or "note".
std::string_view level_of(const Finding& finding);
/// What stands under the source line: "rank 0's call 2046 of MPI_Comm_dup needs 1 id; 0 are free".
std::string demand_of(const Finding& finding);
/// Profile, ranks, limit, use, forecast and certainty.
std::vector<Statement> facts_of(const Sighting& sighting, const Report& report);
/// How the profiles of a fault differ: "call 2046; limit 2045 ids", and who has that.
ByText variants_of(const Fault& fault);
/// A holder's role and its pins.
std::vector<std::string> remarks_on(const Holder& holder);
/// "a leak".
std::string_view cause_phrase(Cause cause);
/// The same, and that the program is right where the library is at fault.
std::string cause_line(const Reason& reason);
/// The first profile's remedies, then the settings and releases that help the others.
std::vector<std::string> remedies_of(const Fault& fault);
/// "MPICH 3.0.4 raises MPI_ERR_OTHER", or nothing for a finding that is no failure of a library.
std::string reaction_of(const Sighting& sighting);
/// Ranks that wait in the same call at the same line are told once, if there are many.
struct WaitGroup {
  const Wait* first;
  std::vector<Rank> ranks;
};
std::vector<WaitGroup> wait_groups(const Finding& finding);
/// "rank 0 waits in MPI_Send for rank 1 to receive 8192 bytes with tag 0".
std::string wait_line(const Wait& wait);
/// Why verdicts may fall short: what was not judged, and what could differ.
ByText caveats_of(const Report& report);
/// What holds for the whole report: its notes, folded memory, missing source lines and suppressions.
std::vector<std::string> notes_of(const Report& report);

} // namespace headroom::report
