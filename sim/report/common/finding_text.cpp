#include "finding_text.hpp"

#include "wording.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

namespace headroom::report {
namespace {

constexpr std::size_t kMostUngroupedWaits = 8;

std::string_view provenance_phrase(Provenance provenance) {
  switch (provenance) {
    case Provenance::Measured: return "measured";
    case Provenance::Source: return "from the library's source";
    case Provenance::Documented: return "documented";
    case Provenance::Reported: return "reported";
    case Provenance::Fitted: return "fitted to a report, not a fact about the vendor";
    case Provenance::Assumed: return "assumed, not published";
    case Provenance::User: return "set by the user";
  }
  return "";
}

std::string_view role_phrase(Role role) {
  switch (role) {
    case Role::Program: return "";
    case Role::Unexpected: return "messages sent from here that wait for their receive";
    case Role::InFlight: return "operations that the library has not finished yet";
    case Role::Kept: return "kept by the library on purpose";
    case Role::Defect: return "the library should have given these back";
  }
  return "";
}

std::string ranks_fact(const Finding& f, const Report& report) {
  const std::int64_t ranks = f.forecast ? f.forecast->ranks.value_or(report.ranks) : report.ranks;
  if (f.ranks.size() <= 1 && !f.owner) return fmt::format("{} (of {})", f.rank, ranks);
  const bool all = std::ssize(f.ranks) == ranks;
  std::string list = rank_list(f.ranks) + (all ? " (all)" : fmt::format(" (of {})", ranks));
  if (f.kind == FindingKind::Deadlock || refused_value(f)) return list;
  return fmt::format("{}; the figures are for rank {}{}", list, f.owner.value_or(f.rank),
                     f.scope == Scope::Rank ? "" : fmt::format("'s {}", scope_noun(f.scope)));
}

std::string limit_fact(const ProfileFinding& found) {
  const Finding& f = *found.finding;
  const ResourceUse* use = use_of(*found.verdict, f.resource);
  const bool unknown = is_unjudged(*found.verdict, f.resource) || (use != nullptr && !use->known);
  if (!f.limit) return unknown ? "not known for this library" : "none";
  const bool supply = !is_plain_number(f.unit) && f.kind != FindingKind::Overflow && f.kind != FindingKind::Deadlock;
  const std::string_view buffered =
      f.kind == FindingKind::Deadlock && f.unit == "bytes" ? " in a buffered message" : "";
  return joined(
      {exact_amount(*f.limit, f.unit) + (supply ? fmt::format(" per {}", scope_noun(f.scope)) : std::string(buffered)),
       f.provenance ? std::string(provenance_phrase(*f.provenance)) : ""});
}

std::string forecast_fact(const Forecast& forecast) {
  if (forecast.ranks)
    return fmt::format("fails from {} ranks{}{}", grouped(*forecast.ranks),
                       forecast.exact ? ", confirmed by a run" : ", by the growth of smaller runs",
                       forecast.step ? "; on the target's ranks, " + step_phrase(forecast) : "");
  const std::string call = joined({forecast.call_index > 0 ? fmt::format("rank {}'s call {} of {}", forecast.rank,
                                                                         forecast.call_index, forecast.call)
                                                           : forecast.call,
                                   is_known(forecast.site) ? "at " + place(forecast.site) : ""});
  if (forecast.step)
    return fmt::format("a run fails {}, {} {}", step_phrase(forecast),
                       forecast.exact || forecast.call_index == 0 ? "in" : "near", call);
  return fmt::format("a longer run would fail {} {}{}{}", forecast.exact ? "in" : "near", call,
                     forecast.exact ? "" : " (a straight-line estimate)",
                     forecast.times ? fmt::format("; that run is {:.1f} times as long as this one", *forecast.times)
                                    : "");
}

std::string longer_run_phrase(const Finding& f) {
  const double times = f.late ? f.late->times.value_or(1) : 1;
  return times > 1 ? fmt::format(", which takes a run {:.1f} times as long", times) : "";
}

std::string when_it_fails(const Finding& f) {
  if (f.late && f.late->fatal) return fmt::format("{} behind", grouped(*f.late->fatal));
  if (f.forecast && f.forecast->ranks) return fmt::format("from {} ranks", grouped(*f.forecast->ranks));
  if (f.forecast && f.forecast->step) return step_phrase(*f.forecast);
  if (f.forecast) return fmt::format("{} call {}", f.forecast->exact ? "at" : "near", f.forecast->call_index);
  return f.severity == Severity::Failure && f.call_index > 0 ? fmt::format("call {}", f.call_index) : "";
}

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name != nullptr ? fmt::format("signal {} (SIG{})", number, name) : "a signal";
}

std::string effect_phrase(const Finding& f) {
  if (f.kind == FindingKind::Deadlock) return "the job hangs";
  switch (f.effect) {
    case Effect::Allow: return "the call goes on, and the harm is silent";
    case Effect::Fail: return "the call fails" + (f.error_class.empty() ? "" : " with " + f.error_class);
    case Effect::Truncate: return "the call goes on with the wrong size";
    case Effect::Fault: return "the rank gets " + signal_name(SIGBUS);
    case Effect::Abort: return "the library aborts the job";
    case Effect::Kill: return "the job is killed by " + signal_name(f.signal);
    case Effect::Rendezvous:
    case Effect::Hang: return "the job hangs";
    case Effect::BadHandle: return "the call seems to succeed, and the first use of its handle crashes";
  }
  return "";
}

/// A remedy's text around the place that it names, without what it gains.
std::optional<std::pair<std::string, std::string>> around_place(const Remedy& remedy) {
  const std::string where = remedy.site ? " at " + place(*remedy.site) : "";
  const std::string text = remedy.text.substr(0, remedy.peak_after ? remedy.text.rfind(" (") : std::string::npos);
  const std::size_t at = where.empty() ? std::string::npos : text.find(where);
  if (at == std::string::npos) return std::nullopt;
  return std::pair(text.substr(0, at), text.substr(at + where.size()));
}

std::vector<std::string> merged_by_place(const std::vector<Remedy>& remedies) {
  std::vector<std::string> texts;
  for (auto first = remedies.begin(), end = first; first != remedies.end(); first = end) {
    const auto parts = around_place(*first);
    end = std::find_if(first + 1, remedies.end(),
                       [&](const Remedy& next) { return !parts || around_place(next) != parts; });
    const Remedy& last = end[-1];
    if (!parts || &last == &*first) {
      texts.push_back(first->text);
      continue;
    }
    std::vector<std::string> places;
    std::transform(first, end - 1, std::back_inserter(places), [](const Remedy& r) { return place(r.site.value()); });
    std::string gain = last.peak_after ? last.text.substr(std::min(last.text.rfind(" ("), last.text.size())) : "";
    if (texts.empty()) boost::erase_first(gain, "with the above, ");
    texts.push_back(fmt::format("{} at {} and {}{}{}", parts->first, joined(places), place(last.site.value()),
                                parts->second, gain));
  }
  return texts;
}

template <class Test> bool any_blamed_site(const Report& report, Test test) {
  return std::ranges::any_of(report.verdicts, [&](const Verdict& verdict) {
    return (verdict.ending.site && test(*verdict.ending.site)) ||
           std::ranges::any_of(verdict.findings, [&](const Finding& f) { return test(blamed_site(f)); });
  });
}

std::string timings_of(const Report& report) {
  std::vector<Timings> of_passes;
  for (const Verdict& verdict : report.verdicts)
    if (status_of(verdict) == VerdictStatus::Pass) of_passes.push_back(verdict.timings);
  const auto held = std::ranges::count_if(of_passes, [](Timings timings) { return timings != Timings::Observed; });
  if (held == 0 || report.ranks == 1) return "";
  const std::string passes = report.verdicts.size() == 1 ? "the pass holds"
                             : held == std::ssize(of_passes)
                                 ? "each pass holds"
                                 : fmt::format("{} of the {} passes hold", held, of_passes.size());
  return passes + " for any timing" +
         (std::ranges::count(of_passes, Timings::SameChoices) > 0
              ? " in which wildcard receives and polls come out as they did"
              : ", however far a rank falls behind");
}

} // namespace

std::string_view level_of(const Finding& finding) {
  return finding.severity == Severity::Failure ? "error" : name_of(finding.severity);
}

std::string demand_of(const Finding& f) {
  std::string call = which_call(f);
  if (call.empty() || f.severity != Severity::Failure || f.kind == FindingKind::Leak) return "";
  if (f.kind != FindingKind::Exhausted || f.requested <= 0 || !f.limit || f.touch_site || refused_value(f)) return call;
  const std::int64_t left = std::max<std::int64_t>(*f.limit - f.in_use, 0);
  return fmt::format("{} needs {}; {} left", call, amount(f.requested, f.unit),
                     left > 0 ? figure(left, f.unit) : "none");
}

std::vector<LabelledFact> facts_of(const ProfileFinding& found, const Report& report) {
  const Finding& f = *found.finding;
  const Verdict& verdict = *found.verdict;
  std::vector<LabelledFact> facts;
  if (!f.resource.empty()) facts.push_back({"profile", joined({verdict.profile, verdict.title}, ": ")});
  if (report.ranks > 1) facts.push_back({f.ranks.size() > 1 ? "ranks" : "rank", ranks_fact(f, report)});
  if (f.limit || (!f.resource.empty() && f.kind != FindingKind::Deadlock)) {
    facts.push_back({"limit", limit_fact(found)});
    if (f.limit && !f.evidence.empty()) facts.push_back({"evidence", f.evidence});
  }
  if (const auto value = refused_value(f)) {
    const std::string wrapped = f.wrapped_value ? fmt::format(", which wraps to {}", *f.wrapped_value) : "";
    facts.push_back({"value", std::to_string(*value) + wrapped});
  } else if (f.kind == FindingKind::Risk) {
    facts.push_back({"at worst", exact_amount(f.in_use, f.unit) + " in a run of this length"});
    facts.push_back({"risk", risk_phrase(f) + longer_run_phrase(f)});
  } else if (f.kind != FindingKind::Deadlock) {
    facts.push_back({is_plain_number(f.unit) ? "highest" : "in use", exact_amount(f.in_use, f.unit)});
  }
  if (f.at_target && report.target_steps)
    facts.push_back(
        {"at the end", fmt::format("{} after {} steps", amount(*f.at_target, f.unit), grouped(*report.target_steps))});
  if (f.forecast) facts.push_back({"forecast", forecast_fact(*f.forecast)});
  if (f.certainty == Certainty::Timing && f.kind != FindingKind::Risk)
    facts.push_back({"timing", "this depends on how far the ranks drift apart"});
  if (f.certainty == Certainty::Conditional) facts.push_back({"assumed", "this rests on an assumption: see the notes"});
  return facts;
}

ProfilesByText variants_of(const FindingGroup& group) {
  ProfilesByText variants;
  for (const ProfileFinding& found : group) {
    const Finding& f = *found.finding;
    std::string limit = is_unjudged(*found.verdict, f.resource) ? "limit unknown" : "no limit";
    if (const ResourceUse* use = use_of(*found.verdict, f.resource); use != nullptr && use->at_least > 0)
      limit = "limit at least " + figure(use->at_least, f.unit);
    const std::string_view unit = f.kind == FindingKind::Deadlock ? std::string_view() : f.unit; // To the byte.
    if (f.limit) limit = "limit " + figure(*f.limit, unit) + provenance_mark(f.provenance);
    variants.add(joined({when_it_fails(f), limit}), found.verdict->profile);
  }
  return variants;
}

std::vector<std::string> remarks_on(const Holder& holder) {
  std::vector<std::string> remarks{std::string(role_phrase(holder.role))};
  for (const Pin& pin : holder.pinned_by)
    remarks.push_back(fmt::format("{} freed, but kept alive by {} at {}", pin.count, pin.call, place(pin.site)));
  std::erase(remarks, "");
  return remarks;
}

std::string_view cause_phrase(Cause cause) {
  switch (cause) {
    case Cause::Leak: return "a leak";
    case Cause::LiveDemand: return "live demand";
    case Cause::Fragmentation: return "fragmentation";
    case Cause::OutrunReceiver: return "a sender that outruns its receiver";
    case Cause::EagerReliance: return "reliance on eager buffering";
    case Cause::Overflow: return "an overflow";
    case Cause::LibraryDefect: return "a defect of the library";
    case Cause::ProgramError: return "an error in the program";
  }
  return "";
}

std::string cause_line(const Reason& reason) {
  return std::string(cause_phrase(reason.cause)) +
         (reason.cause == Cause::LibraryDefect ? "; the program is right" : "");
}

std::vector<std::string> remedies_of(const FindingGroup& group) {
  std::vector<Remedy> of_first;
  ProfilesByText by_library;
  for (const ProfileFinding& found : group) {
    for (const Remedy& remedy : found.finding->remedies) {
      if (group.size() > 1 && remedy.type != Remedy::Type::Change)
        by_library.add(remedy.text, found.verdict->profile);
      else if (&found == group.data())
        of_first.push_back(remedy);
    }
  }
  std::vector<std::string> remedies = merged_by_place(of_first);
  for (const auto& [text, profiles] : by_library.entries) remedies.push_back(joined(profiles) + ": " + text);
  return remedies;
}

std::string reaction_of(const ProfileFinding& found) {
  const Finding& f = *found.finding;
  if (f.severity != Severity::Failure || f.resource.empty() || f.kind == FindingKind::Leak) return "";
  if (f.forecast && f.forecast->ranks && f.call_index == 0 && f.kind != FindingKind::Deadlock)
    return ""; // No run has shown it.
  const bool has_message = f.effect == Effect::Fail || f.effect == Effect::Abort;
  return fmt::format("under {}, {}{}", found.verdict->profile, effect_phrase(f),
                     has_message && f.vendor_message.empty() ? "; its message is not known" : "");
}

std::vector<WaitGroup> wait_groups(const Finding& finding) {
  std::vector<WaitGroup> groups;
  for (const Wait& wait : finding.waits) {
    const auto same = std::ranges::find_if(groups, [&](const WaitGroup& group) {
      return group.first->call == wait.call && group.first->site == wait.site;
    });
    if (same == groups.end() || finding.waits.size() <= kMostUngroupedWaits)
      groups.push_back({&wait, {wait.rank}});
    else
      same->ranks.push_back(wait.rank);
  }
  for (WaitGroup& group : groups) std::ranges::sort(group.ranks);
  return groups;
}

std::string WaitGroup::company() const {
  if (first->ranks_here > std::max<std::int64_t>(std::ssize(ranks), kMostUngroupedWaits))
    return fmt::format("{} ranks wait here", grouped(first->ranks_here));
  return ranks.size() > 1 ? "ranks " + rank_list(ranks) + " all wait here" : "";
}

std::string wait_line(const Wait& wait) {
  std::string reason = wait.reason;
  if (reason.empty() && !wait.waits_for.empty())
    reason = (wait.waits_for.size() == 1 ? "for rank " : "for ranks ") + rank_list(wait.waits_for);
  return joined({fmt::format("rank {} waits", wait.rank), wait.call.empty() ? "" : "in " + wait.call, reason}, " ");
}

ProfilesByText caveats_of(const Report& report) {
  ProfilesByText caveats;
  for (const Verdict* verdict : in_reading_order(report)) {
    for (const Unjudged& unjudged : verdict->unjudged)
      caveats.add(joined({unjudged.resource + " not judged", unjudged.why}, ": "), verdict->profile);
    if (could_differ(*verdict))
      for (const std::string& why : verdict->could_differ) caveats.add("could differ: " + why, verdict->profile);
  }
  return caveats;
}

std::string late_command_of(const Finding& finding) { return finding.late ? finding.late->command : ""; }

namespace {

std::string with_its_limit(const Assumption& assumption, const Verdict& verdict) {
  const ResourceUse* use = use_of(verdict, assumption.resource);
  const std::string bound = assumption.limit ? figure(*assumption.limit, use != nullptr ? use->unit : "bytes") : "none";
  return fmt::format("{} ({}{})", assumption.resource, use != nullptr && !use->known ? "at least " : "", bound);
}

/// A failure names its own assumption.
std::string assumption_note(const Report& report) {
  std::vector<std::string> profiles;
  std::vector<std::string> limits;
  for (const Verdict& verdict : report.verdicts) {
    if (verdict.outcome == Outcome::Limit || verdict.assumed.empty()) continue;
    profiles.push_back(verdict.profile);
    for (const Assumption& assumption : verdict.assumed) {
      const std::string limit = report.verdicts.size() > 1 ? assumption.resource : with_its_limit(assumption, verdict);
      if (std::ranges::count(limits, limit) == 0) limits.push_back(limit);
    }
  }
  if (profiles.empty()) return "";
  return fmt::format("under {}, {} limits are assumed, not published: {}", joined(profiles),
                     profiles.size() > 1 ? "some of these" : "these", joined(limits));
}

} // namespace

std::vector<std::string> notes_of(const Report& report) {
  std::vector<std::string> notes = report.notes;
  if (report.target_steps)
    notes.push_back(fmt::format("the forecast for {} steps rests on runs of {} steps, and knows nothing of what begins "
                                "only later; the other figures are those of the longest",
                                grouped(*report.target_steps), fmt::format("{}", fmt::join(report.tried_steps, ", "))));
  if (std::string timings = timings_of(report); !timings.empty()) notes.push_back(std::move(timings));
  if (std::string assumed = assumption_note(report); !assumed.empty()) notes.push_back(std::move(assumed));
  if (report.folded)
    notes.emplace_back("large blocks were folded onto shared pages to fit this machine, so the numbers that the "
                       "program computed are meaningless");
  if (report.mode == Report::Mode::Replay &&
      any_blamed_site(report, [](const Site& s) { return s.file.empty() && !s.in_library; }))
    notes.emplace_back("the trace has no source lines for some calls, so go by rank and call number; to get lines, "
                       "record a program that was compiled with -g");
  else if (any_blamed_site(report, [](const Site& s) { return s.file.empty() && is_known(s) && !s.in_library; }))
    notes.emplace_back("the program has no debug information: compile it with -g, and do not strip it, to get "
                       "source lines");
  int suppressed = 0;
  for (const Verdict& verdict : report.verdicts) suppressed += verdict.suppressed;
  if (suppressed > 0) notes.push_back(amount(suppressed, "findings") + " suppressed");
  for (const std::string& rule : report.unused_suppressions) notes.push_back("suppression matched nothing: " + rule);
  return notes;
}

} // namespace headroom::report
