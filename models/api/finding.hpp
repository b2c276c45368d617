// A finding is a value that owns its data. Every report format renders the same values.
#pragma once

#include "ledger.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headroom {

enum class Severity : std::uint8_t { Failure, Warning, Note };
template <> inline constexpr auto kNames<Severity> = words("failure", "warning", "note");

enum class FindingKind : std::uint8_t { Exhausted, Fragmented, Overflow, Deadlock, Leak, Unfreed, Risk };
template <>
inline constexpr auto kNames<FindingKind> = words("exhausted", "fragmented", "overflow", "deadlock", "leak", "unfreed",
                                                  "risk");

enum class Certainty : std::uint8_t { Certain, Timing, Conditional };
template <> inline constexpr auto kNames<Certainty> = words("certain", "timing", "conditional");

enum class Cause : std::uint8_t {
  Leak,
  LiveDemand,
  Fragmentation,
  OutrunReceiver,
  EagerReliance,
  Overflow,
  LibraryDefect, ///< The program is right.
  ProgramError,
};
template <>
inline constexpr auto kNames<Cause> = words("leak", "live-demand", "fragmentation", "outrun-receiver", "eager-reliance",
                                            "overflow", "library-defect", "program-error");

struct Frame {
  std::string file{}; ///< As the compiler was given it. Empty without debug information.
  int line = 0;
  std::string function{};
  std::string path{};       ///< Where the source file was when it was compiled.
  std::string object{};     ///< The program or shared library.
  std::uint64_t offset = 0; ///< From the start of `function`, or of `object` where there is no function.
  bool in_library = false;

  bool operator==(const Frame&) const = default;
};

/// A place in the program: the innermost frame that is the user's own.
struct Site : Frame {
  std::string source{};       ///< The text of the line, where it can be read.
  std::vector<Frame> stack{}; ///< Innermost first, from the caller of MPI. Library frames may come before this one.

  bool operator==(const Site&) const = default;
};

/// Objects that keep others alive after the program has freed those.
struct Pin {
  std::string call;
  std::int64_t count = 0; ///< How many freed objects they keep alive.
  Site site{};
};

struct Holder {
  std::string call;
  std::int64_t count = 0; ///< In the resource's unit. The holders of a finding add up to its `in_use`.
  Site site{};
  Role role = Role::Program;
  std::int64_t returned = 0; ///< How much this site has given back so far.
  std::vector<Pin> pinned_by{};
};

/// A cause that was weighed, with what speaks for or against it.
struct Reason {
  Cause cause = Cause::LiveDemand;
  std::string evidence{};
};

struct Remedy {
  enum class Type : std::uint8_t { Change, Setting, Upgrade };

  Type type = Type::Change;
  std::string text{};         ///< A whole sentence. The fields below repeat its facts for scripts.
  std::optional<Site> site{}; ///< Change: the line to change.
  std::optional<std::int64_t> peak_after{};
  std::string variable{};              ///< Setting: the library's knob,
  std::optional<std::int64_t> value{}; ///< and a value that is enough.
  std::string release{};               ///< Upgrade: the first release without the defect.
};
template <> inline constexpr auto kNames<Remedy::Type> = words("change", "setting", "upgrade");

/// Where a leak would have ended the run, had it gone on.
struct Forecast {
  std::string call;
  std::int64_t call_index = 0;
  Rank rank = 0;
  Site site{};
  bool exact = false;            ///< The growth repeats in a fixed pattern. If not, this is a straight-line estimate.
  std::int64_t calls = 0;        ///< The rank's MPI calls by then: the time axis of `ResourceUse::history`.
  std::optional<double> times{}; ///< How many times as long as this run's loop that run's is.
  std::optional<std::int64_t> step{};  ///< From 1. Only runs of several lengths give it.
  std::optional<bool> exact_step{};    ///< The use repeats from step to step, even if the calls within a step do not.
  std::optional<std::int64_t> ranks{}; ///< The first rank count that fails. `exact` then says that a run has shown it.
};

/// The timing under which a risk becomes a failure.
struct Lateness {
  Rank rank = 0;                       ///< The one that falls behind.
  std::int64_t lead = 0;               ///< How many messages of the finding's call it can be behind in this run,
  std::int64_t messages = 0;           ///< out of so many.
  bool is_bounded = false;             ///< If not, a longer run has a longer lead.
  std::optional<std::int64_t> fatal{}; ///< The lead that passes the limit.
  std::optional<double> times{};       ///< How many times as long as this run a run with that lead is.
  std::string command{};               ///< Makes it happen.
};

/// One rank of a deadlock.
struct Wait {
  Rank rank = 0;
  std::string call{};
  Site site{};
  std::vector<Rank> waits_for{}; ///< The first few, if there are many.
  std::string reason{};          ///< "for rank 1 to receive 8192 bytes with tag 0"
  int ranks_here = 0;            ///< How many wait in this call at this place, listed or not.
};

/// The ids of one rank, as one character each: '.' is free and '#' is taken.
struct Bitmap {
  Rank rank = 0;
  std::string slots{};
};

struct Finding {
  Severity severity = Severity::Failure;
  FindingKind kind = FindingKind::Exhausted;
  std::string resource{}; ///< Empty for a deadlock of the program's own.
  std::string unit{};
  Scope scope = Scope::Rank;
  std::string summary{}; ///< The headline: "MPI_Win_create cannot get a context id".

  Rank rank = 0;
  std::vector<Rank> ranks{};   ///< All that met it, ascending.
  std::optional<Rank> owner{}; ///< Whose use and holders these are, if not `rank`'s: the fullest member of a call.
  std::string call{};
  std::int64_t call_index = 0;
  Site site{};
  std::optional<Site> touch_site{};

  std::optional<std::int64_t> limit{};
  std::int64_t in_use = 0;
  std::int64_t requested = 0;             ///< What the call needed on top of `in_use`.
  std::optional<Provenance> provenance{}; ///< Of the limit.
  std::string evidence{};                 ///< For the limit.
  Certainty certainty = Certainty::Certain;
  std::optional<std::int64_t> true_value{}; ///< Of an overflow.
  std::optional<std::int64_t> wrapped_value{};

  std::vector<Holder> holders{};
  std::optional<Reason> cause{};
  std::vector<Reason> ruled_out{};
  std::vector<Remedy> remedies{};
  std::optional<Forecast> forecast{};
  std::optional<std::int64_t> at_target{}; ///< The use at the last of --target-steps, if no limit stopped it.
  /// Of a note on growth that one run cannot tell from set-up or from a cache: how often its loop ran.
  std::optional<std::int64_t> undecided_rounds{};
  /// Of dropped requests that cost this library nothing: the size of their messages, which decides what others do.
  std::optional<std::int64_t> built_in_request_bytes{};
  std::optional<Lateness> late{};
  std::vector<Wait> waits{};
  std::vector<Bitmap> bitmaps{};

  Effect effect = Effect::Allow; ///< What the library does.
  std::string error_class{};
  int signal = 0;
  std::string vendor_message{};     ///< Empty where the library says nothing, or its words are not known.
  std::vector<std::string> notes{}; ///< Assumptions, and whatever else a reader needs.
};

} // namespace headroom
