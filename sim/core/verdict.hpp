// The result of a run, a survey or a replay.
#pragma once

#include "models/api/finding.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headroom {

enum class Outcome : std::uint8_t { Ok, Limit, ProgramFailed, Incomplete };
template <> inline constexpr auto kNames<Outcome> = words("ok", "limit", "program-failed", "incomplete");

/// How the events ended.
struct Ending {
  enum class Type : std::uint8_t {
    Finished,
    Limit,       ///< A modelled failure ended the job.
    ExitStatus,  ///< A rank exited with a status other than 0, or without MPI_Finalize.
    Abort,       ///< MPI_Abort.
    Crash,       ///< A signal.
    MpiError,    ///< An error of the program's own, under a fatal handler.
    Deadlock,    ///< One that no buffering would cure.
    Unsupported, ///< A call that cannot be simulated.
    Cut,         ///< A timeout, an interrupt, or the end of a cut trace.
  };

  Type type = Type::Finished;
  std::string message{}; ///< A whole clause: "rank 1 called MPI_Abort with code 42".
  std::optional<Rank> rank{};
  std::string call{};
  std::optional<Site> site{};
  int status = 0; ///< The exit status, abort code or signal.
};
template <>
inline constexpr auto kNames<Ending::Type> = words("finished", "limit", "exit-status", "abort", "crash", "mpi-error",
                                                   "deadlock", "unsupported", "cut");

struct Sample {
  std::int64_t calls = 0; ///< MPI calls made so far by the rank that caused it.
  std::int64_t in_use = 0;
};

/// A resource that the program used.
struct ResourceUse {
  std::string resource;
  std::string unit{};
  Scope scope = Scope::Rank;
  bool known = true; ///< False if the limit is unknown, which is not the same as none.
  std::optional<std::int64_t> limit{};
  std::optional<Provenance> provenance{};
  std::int64_t peak = 0;                      ///< Of the fullest rank or node.
  std::vector<std::int64_t> peaks{};          ///< By rank or node.
  std::vector<Sample> history{};              ///< The highest use of any rank or node over time, in at most 256 points.
  std::int64_t at_least = 0;                  ///< Of an unknown limit: as much as is known to work.
  std::vector<std::int64_t> peaks_by_steps{}; ///< In each run of `Report::tried_steps`, if all have finished.
};

struct Unjudged {
  std::string resource;
  std::string why{};
};

/// A verdict keeps the first reason for each resource.
inline void leave_unjudged(std::vector<Unjudged>& all, Unjudged unjudged) {
  for (const Unjudged& earlier : all)
    if (earlier.resource == unjudged.resource) return;
  all.push_back(std::move(unjudged));
}

/// A limit that the run has met, and that is taken from an open library or a default rather than known.
struct Assumption {
  std::string resource;
  std::optional<std::int64_t> limit{};
  std::string evidence{};
};

/// How one resource grows with the rank count, and what that means at `Scaling::target_ranks`.
struct Growth {
  enum class Law : std::uint8_t {
    Constant,
    Logarithmic,
    Linear,
    Quadratic,
    CubeRoot,
    SquareRoot,
    TwoThirdsPower,
    NLogN,
    Falling,
    Levelling,
    Other
  };

  std::string resource;
  std::string unit{};
  Law law = Law::Constant;
  bool good_fit = true;
  std::vector<std::int64_t> peaks{}; ///< Measured, at each of `Scaling::measured_ranks`.
  std::int64_t predicted = 0;        ///< At the target.
  std::optional<std::int64_t> limit{};
  std::optional<std::int64_t> fails_from{}; ///< The lowest rank count that fails, if the target does.
  std::vector<std::int64_t> range{};        ///< The lowest and the highest peak there that fit the runs.
  std::optional<Provenance> provenance{};   ///< Of the limit.
};
template <>
inline constexpr auto kNames<Growth::Law> = words("constant", "logarithmic", "linear", "quadratic", "cube-root",
                                                  "square-root", "two-thirds-power", "n-log-n", "falling", "levelling",
                                                  "other");

struct Scaling {
  int target_ranks = 0;
  std::vector<int> measured_ranks{};
  std::vector<Growth> resources{};
};

/// The timings that a verdict holds for.
enum class Timings : std::uint8_t {
  Observed,
  SameChoices, ///< All in which wildcard receives, polls and MPI_Waitany have the results that they had.
  All,
};
template <> inline constexpr auto kNames<Timings> = words("observed", "same-choices", "all");

struct Verdict {
  std::string profile;
  std::string title{};
  bool current = false;
  Outcome outcome = Outcome::Ok;
  Ending ending{};
  std::vector<Unjudged> unjudged{};
  std::vector<ResourceUse> resources{};
  std::vector<Finding> findings{};
  /// Why a run under this profile could go another way than the events that were only observed.
  std::vector<std::string> could_differ{};
  bool confirmed = false; ///< An enacted run has settled it.
  std::optional<Scaling> scaling{};
  int suppressed = 0; ///< How many findings were left out.
  Timings timings = Timings::Observed;
  std::vector<Assumption> assumed{};
  std::optional<int> launch{};         ///< In a recording of several, from 1.
  std::vector<std::string> machines{}; ///< The shipped ones that have this library. Only where profiles are compared.
};

/// One start of an MPI program by a recorded script.
struct Launch {
  std::vector<std::string> command{};
  int ranks = 0;
  int nodes = 0;
};

struct Report {
  enum class Mode : std::uint8_t { Run, Survey, Replay };

  Mode mode = Mode::Run;
  std::vector<std::string> command{}; ///< The program and its arguments.
  int ranks = 0;
  int nodes = 0;
  std::optional<double> simulated_seconds{};
  bool folded = false;              ///< Large blocks shared pages, so the program's numbers are meaningless.
  std::vector<std::string> notes{}; ///< What holds for every verdict.
  std::vector<Verdict> verdicts{};
  std::vector<std::string> unused_suppressions{};
  std::optional<std::int64_t> target_steps{};
  std::vector<std::int64_t> tried_steps{}; ///< The lengths that the forecast rests on. The report is on the last.
  std::optional<std::string> machine{};    ///< The name of --machine.
  std::vector<Launch> launches{}; ///< If there are several. The command and the sizes above are then the first one's.
  std::optional<std::string> unwritten_trace{}; ///< Why --record has failed.
  bool is_of_all_profiles = false;              ///< The user has named none.
};
template <> inline constexpr auto kNames<Report::Mode> = words("run", "survey", "replay");

} // namespace headroom
