#include "real_death.hpp"

#include "sim/core/diagnosis/phrases.hpp"
#include "sim/core/support/installation.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/profiles/catalogue.hpp"
#include "sim/replay/replay.hpp"
#include "sim/report/common/queries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::launch {
namespace {

/// The profile of the release that `origin` names, or else the newest of its family.
std::optional<Profile> profile_of(const std::string& origin) {
  const std::string text = lowered(origin);
  const std::size_t digits = std::min(text.find_first_of("0123456789"), text.size());
  const std::string version = text.substr(digits, text.find_first_not_of("0123456789.", digits) - digits);
  const profiles::Catalogue catalogue(data_folder("profiles"));
  for (const auto& [word, family] : {std::pair{"cray", "cray"},
                                     {"intel", "intel"},
                                     {"mvapich", "mvapich"},
                                     {"open mpi", "openmpi"},
                                     {"mpich", "mpich"}}) {
    if (text.find(word) == std::string::npos) continue;
    const std::string release = fmt::format("{}-{}", family, version);
    return catalogue.select({std::ranges::count(catalogue.names(), release) > 0 ? release : family}).front();
  }
  return std::nullopt;
}

std::string explain_real_death(trace::Sequence& events, const std::vector<const Verdict*>& verdicts) {
  const std::optional<Profile> profile = profile_of(events.contents().origin);
  if (!profile) return "the real job ended early, and there is no profile of its library to tell why";
  const Verdict own = replay::replay(events, {*profile}, {}).verdicts.front();
  const Finding* failure = report::first_failure(own);
  if (own.outcome == Outcome::Ok || events.contents().end.type == trace::End::kOverflow) return "";
  if (own.outcome != Outcome::Limit || failure == nullptr)
    return fmt::format("the real job ended early, and not at a limit that is known of its library ({})", profile->name);
  const bool is_reported = std::ranges::any_of(verdicts, [&](const Verdict* verdict) {
    const Finding* other = report::first_failure(*verdict);
    return other != nullptr && other->resource == failure->resource && other->site == failure->site;
  });
  return fmt::format("the real job {} {} of its own library ({}): {} in {} at {}. Nothing after that call was seen",
                     failure->kind == FindingKind::Deadlock ? "hung at" : "died of",
                     is_reported ? "this same limit" : "another limit,", profile->name, failure->resource,
                     failure->call, place(failure->site));
}

} // namespace

std::vector<std::string> explain_real_deaths(const replay::Launches& launches,
                                             const std::vector<replay::SavedLaunch>& ends, const Report& report) {
  std::vector<std::string> notes;
  for (int launch = 1; launch <= std::ssize(ends); ++launch) {
    std::vector<const Verdict*> verdicts;
    for (const Verdict& verdict : report.verdicts)
      if (verdict.launch.value_or(1) == launch) verdicts.push_back(&verdict);
    if (ends.at(static_cast<std::size_t>(launch) - 1).end.type == trace::End::kFinished) continue;
    if (const std::string note = explain_real_death(*launches.open(launch), verdicts); !note.empty())
      notes.push_back(report.launches.empty() ? note : fmt::format("launch {}: {}", launch, note));
  }
  return notes;
}

} // namespace headroom::launch
