#include "binding_overflow.hpp"

#include <fmt/core.h>

#include <charconv>

namespace headroom::replay {

void fail_in_binding(Verdict& verdict, const trace::End& end) {
  const Rank rank = end.rank.value_or(0);
  const Site site = end.site.value_or(Site{});
  Finding finding{.kind = FindingKind::Overflow,
                  .resource = "int32",
                  .unit = "elements",
                  .summary = end.call + " is given a value that does not fit an int",
                  .rank = rank,
                  .ranks = {rank},
                  .call = end.call,
                  .site = site,
                  .limit = INT32_MAX,
                  .provenance = Provenance::Documented,
                  .evidence = "before MPI 4, the standard gives counts and displacements as C ints"};
  const std::size_t digits = std::min(end.message.find_first_of("123456789"), end.message.size());
  std::int64_t value = 0;
  std::from_chars(end.message.data() + digits, end.message.data() + end.message.size(), value);
  if (value > INT32_MAX) finding.true_value = finding.requested = value;
  finding.notes = {"under any library, this binding raises OverflowError: " + end.message};
  finding.cause = {Cause::Overflow, "the Python binding refuses the value before it calls MPI"};
  finding.remedies = {{.text = "move the data in several calls or with a larger datatype, as mpi4py.util.pkl5 does, or "
                               "use mpi4py 4 on a library that has MPI 4's large counts",
                       .site = site}};
  verdict.outcome = Outcome::Limit;
  verdict.ending = {Ending::Type::Limit, fmt::format("rank {}: {}", rank, finding.summary), rank, end.call, end.site};
  verdict.findings.insert(verdict.findings.begin(), std::move(finding));
}

} // namespace headroom::replay
