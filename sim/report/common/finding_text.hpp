// The sentences of a finding, which each format lays out in its own way.
#pragma once

#include "queries.hpp"

#include <string>
#include <vector>

namespace headroom::report {

struct LabelledFact {
  std::string label;
  std::string text;
};

/// "error", "warning" or "note".
std::string_view level_of(const Finding& finding);
/// What stands under the source line: "rank 0's call 2046 of MPI_Comm_dup needs 1 id; 0 are free".
std::string demand_of(const Finding& finding);
/// Profile, ranks, limit, use, forecast and certainty.
std::vector<LabelledFact> facts_of(const ProfileFinding& found, const Report& report);
/// How the profiles of a group differ: "call 2046; limit 2045 ids", and the profiles with that text.
ProfilesByText variants_of(const FindingGroup& group);
/// A holder's role, and what keeps its freed objects alive.
std::vector<std::string> remarks_on(const Holder& holder);
/// "a leak".
std::string_view cause_phrase(Cause cause);
/// The phrase of its cause, with "the program is right" after a defect of the library.
std::string cause_line(const Reason& reason);
/// The first profile's remedies, then the settings and releases that help the others. Lines that need the same change
/// share a sentence.
std::vector<std::string> remedies_of(const FindingGroup& group);
/// "MPICH 3.0.4 raises MPI_ERR_OTHER", or nothing for a finding that is no failure of a library.
std::string reaction_of(const ProfileFinding& found);
/// The command that makes a risk happen; empty for any other finding.
std::string late_command_of(const Finding& finding);
/// Ranks that wait in the same call at the same line are shown once, if there are many.
struct WaitGroup {
  const Wait* first;
  std::vector<Rank> ranks;

  /// "ranks 0-7 all wait here", or nothing for one rank.
  [[nodiscard]] std::string company() const;
};
std::vector<WaitGroup> wait_groups(const Finding& finding);
/// "rank 0 waits in MPI_Send for rank 1 to receive 8192 bytes with tag 0".
std::string wait_line(const Wait& wait);
/// Why verdicts may fall short: what was not judged, and what could differ.
ProfilesByText caveats_of(const Report& report);
/// What holds for the whole report: its notes, folded memory, missing source lines and suppressions.
std::vector<std::string> notes_of(const Report& report);

} // namespace headroom::report
