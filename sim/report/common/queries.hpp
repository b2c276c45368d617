// Queries on a report that all formats share, so that they agree.
#pragma once

#include "sim/core/verdict.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headroom::report {

/// A note on growth changes neither the verdict nor the exit code.
bool is_leak_warning(const Finding& finding);
bool is_risk_warning(const Finding& finding);

/// Each is null if there is none.
const Finding* first_failure(const Verdict& verdict);
const Finding* first_leak(const Verdict& verdict);
const Finding* first_risk(const Verdict& verdict);
const ResourceUse* fullest(const std::vector<ResourceUse>& resources);
const ResourceUse* use_of(const Verdict& verdict, std::string_view resource);

/// A verdict in one word. Only `Pass` says that nothing is wrong and nothing is unknown.
enum class VerdictStatus : std::uint8_t { Pass, Unknown, AtRisk, Leaks, Incomplete, Unsupported, ProgramFailed, Fails };
VerdictStatus status_of(const Verdict& verdict);

bool has_outcome(const Report& report, Outcome outcome);

bool is_unjudged(const Verdict& verdict, std::string_view resource);
/// A real run under this profile could go another way, and --confirm has not settled it.
bool could_differ(const Verdict& verdict);

/// The newest release of a library, or one that a shipped machine has.
bool is_in_use_today(const Verdict& verdict);

/// A resource's history ends at its last change, which can be long before the run does.
std::int64_t calls_in_run(const Verdict& verdict);

/// Libraries in use today first, otherwise as given.
std::vector<const Verdict*> in_reading_order(const Report& report);

/// Every resource that was used under any profile, in the order of first mention.
std::vector<std::string> resources_of(const Report& report);

/// A finding, and the verdict of the profile that has it.
struct ProfileFinding {
  const Verdict* verdict;
  const Finding* finding;
};

/// Orders failures by the rank count, the step and the call that they come at. Those without a forecast are last.
std::array<std::int64_t, 4> moment_of(const ProfileFinding& found);

/// The same finding at the same place, under every profile that has it. The first is the one to show in full: the
/// earliest among the libraries in use today.
using FindingGroup = std::vector<ProfileFinding>;

/// Failures first, then warnings, then notes; of each, the earliest among the libraries in use today first.
std::vector<FindingGroup> finding_groups(const Report& report);

/// The endings that no finding reports already, each once: an abort, a crash, a timeout.
std::vector<const Ending*> endings_without_finding(const Report& report);

/// Where the user should look: the touch if there was one, or else the call.
const Site& blamed_site(const Finding& finding);

/// A send waits because its message is too large to be buffered. No supply of buffers has run out.
bool is_eager_deadlock(const Finding& finding);

/// The number that was too large, where a limit bounds a value and not a supply: a count, a tag.
std::optional<std::int64_t> refused_value(const Finding& finding);

/// False where the holders only repeat the line: a send that blocks, a tag that grows.
bool has_holders_to_show(const Finding& finding);

/// Texts in the order of first mention, each with the profiles that it holds for.
struct ProfilesByText {
  std::vector<std::pair<std::string, std::vector<std::string>>> entries;

  /// Gives the text's number, from 1.
  std::size_t add(const std::string& text, const std::string& profile);
};

} // namespace headroom::report

template <>
inline constexpr auto headroom::kNames<headroom::report::VerdictStatus> = words("pass", "unknown", "at risk", "leaks",
                                                                                "incomplete", "unsupported", "error",
                                                                                "fails");
