#include "diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::int64_t kFewestForALeak = 3;

std::string line_of(const Holder& holder) { return fmt::format("{} at {}", holder.call, place(holder.site)); }

std::string_view release_call(Kind kind) {
  switch (kind) {
    case Kind::Communicator: return "MPI_Comm_free";
    case Kind::Window: return "MPI_Win_free";
    case Kind::File: return "MPI_File_close";
    case Kind::Message: return "MPI_Mrecv";
    case Kind::Datatype: return "MPI_Type_free";
    case Kind::Group: return "MPI_Group_free";
    case Kind::Operation: return "MPI_Op_free";
    case Kind::Info: return "MPI_Info_free";
    case Kind::ErrorHandler: return "MPI_Errhandler_free";
    case Kind::Keyval: return "MPI_Comm_free_keyval";
    default: return "MPI_Request_free";
  }
}

std::string_view release_call(const Pin& pin) {
  if (pin.call.starts_with("MPI_Type_")) return release_call(Kind::Datatype);
  if (pin.call == "MPI_File_open") return release_call(Kind::File);
  return pin.call.ends_with("_init") ? release_call(Kind::Request) : "MPI_Wait";
}

bool is_pinned(const HolderEvidence& suspect) {
  return !suspect.holder.pinned_by.empty() && 2 * suspect.population.freed > suspect.population.count;
}

/// A program that can no longer name an object cannot mean to free it later.
bool looks_leaked(const HolderEvidence& suspect) {
  const LiveObjects& objects = suspect.population;
  const Holding& holding = suspect.holding;
  if (suspect.passed_over && holding.growths >= kFewestForALeak) return true;
  if (suspect.holder.role != Role::Program || holding.growths < kFewestForALeak) return false;
  if (is_pinned(suspect)) return true;
  if (objects.still_used) return false;
  if (objects.variables > 0) return objects.overwritten;
  const std::int64_t pieces = objects.count > 0 ? objects.count : holding.growths;
  return 2 * (holding.last.steps - holding.first.steps) >= pieces && holding.returned == 0;
}

std::string why_demand(const HolderEvidence& suspect, std::string_view unit) {
  const LiveObjects& objects = suspect.population;
  const std::string holds = fmt::format("{} holds {}", line_of(suspect.holder), amount(suspect.holder.count, unit));
  if (suspect.holder.role == Role::InFlight) return holds + " for operations that are under way at the same time";
  if (suspect.holder.role == Role::Kept) return holds + ", which the library keeps on purpose";
  if (objects.still_used) return holds + ", and the program goes on using the old ones";
  if (objects.count >= kFewestForALeak && objects.variables > 0)
    return holds + ", and the program keeps each handle in a place of its own";
  return holds + " at once";
}

Remedy reduce_demand(const HolderEvidence& suspect, const Finding& finding) {
  const Holder& holder = suspect.holder;
  const std::int64_t room = finding.limit.value_or(0) - (finding.in_use - holder.count);
  const std::string bound = fmt::format("so that {} never needs more than {} at once", line_of(holder),
                                        amount(std::max<std::int64_t>(room, 0), finding.unit));
  std::string text;
  const Action action =
      suspect.holding.claim.origin.call != nullptr ? suspect.holding.claim.origin.call->action : Action::Init;
  if (action == Action::OneSided)
    text = "close the epoch or flush the window more often, " + bound;
  else if (suspect.population.kind == Kind::Request)
    text = "complete the requests in batches with MPI_Waitall, " + bound;
  else if (suspect.population.kind == Kind::Window && finding.unit != "bytes")
    text = "put several buffers into one window, or attach them to one dynamic window, " + bound;
  else if (suspect.population.kind == Kind::Communicator)
    text = "let objects with the same ranks share one communicator, " + bound;
  else
    text = "use less at a time, or release earlier, " + bound;
  return {.text = text, .site = holder.site};
}

Remedy hold_back(const Holder& sender, const Finding& finding) {
  // With this much to spare, ten senders can each be a whole batch ahead.
  const std::int64_t messages = sender.count / std::max<std::int64_t>(finding.requested, 1);
  std::int64_t batch = 1;
  while (batch < 1000 && batch * 100 <= messages) batch *= 10;
  const std::string which = batch == 1 ? "each" : fmt::format("every {}th", batch);
  return {.text = fmt::format(
              "hold the sender back: make {} {} an MPI_Ssend, or post the receives before the messages are sent", which,
              line_of(sender)),
          .site = sender.site};
}

std::string settled(const std::vector<HolderEvidence>& suspects) {
  const HolderEvidence& top = suspects.front();
  if (top.holder.role != Role::Program) return "the program has no handle to free for the largest holder";
  if (top.population.still_used) return "the old handles are still being used";
  if (top.population.count >= kFewestForALeak && top.population.variables > 0)
    return "no handle has been overwritten, so the program can still free them all";
  return "no line adds to its share step by step";
}

void infer_cause(Finding& finding, const std::vector<HolderEvidence>& suspects) {
  const HolderEvidence& top = suspects.front();
  const std::string held = amount(top.holder.count, finding.unit);
  std::vector<HolderEvidence> leaking;
  std::ranges::copy_if(suspects, std::back_inserter(leaking), looks_leaked);
  std::int64_t leaked = 0;
  for (const HolderEvidence& suspect : leaking) leaked += suspect.holder.count;

  if (top.holder.role == Role::Defect) {
    finding.cause = explain_leak(top, finding.unit);
    finding.ruled_out.push_back({Cause::Leak, "the program has no handle to free for any of this"});
  } else if (top.holder.role == Role::Unexpected && !looks_leaked(top)) {
    finding.cause = {Cause::OutrunReceiver,
                     fmt::format("messages from {} take {} while they wait for rank {} to receive them",
                                 line_of(top.holder), held, finding.rank)};
    finding.ruled_out.push_back({Cause::Leak, "all of it comes back as the messages are received"});
    finding.remedies.push_back(hold_back(top.holder, finding));
  } else if (!leaking.empty() && (looks_leaked(top) || 10 * leaked >= finding.in_use)) {
    finding.cause = explain_leak(leaking.front(), finding.unit);
    finding.remedies = mend_leaks(leaking, finding);
    if (const auto need = finding.remedies.back().peak_after)
      finding.ruled_out.push_back(
          {Cause::LiveDemand, amount(*need, finding.unit) + " would cover everything in use at once"});
  } else {
    finding.cause = {Cause::LiveDemand, why_demand(top, finding.unit)};
    finding.ruled_out.push_back({Cause::Leak, settled(suspects)});
    finding.remedies.push_back(reduce_demand(top, finding));
  }
}

} // namespace

void diagnose(Finding& finding, const Breach& breach, const std::vector<HolderEvidence>& suspects) {
  for (const HolderEvidence& suspect : suspects) finding.holders.push_back(suspect.holder);
  if (breach.cause) {
    finding.cause = breach.cause;
  } else if (finding.kind == FindingKind::Fragmented) {
    finding.cause = {Cause::Fragmentation, "every member has some left, but none is free on all of them"};
  } else if (finding.kind == FindingKind::Overflow) {
    finding.cause = {Cause::Overflow, "the value does not fit the field that holds it"};
  } else if (suspects.empty() || finding.requested > finding.limit.value_or(INT64_MAX)) {
    finding.cause = {Cause::LiveDemand, fmt::format("this one call needs {}", amount(finding.requested, finding.unit))};
  } else {
    infer_cause(finding, suspects);
  }
  if (finding.kind == FindingKind::Exhausted && !finding.bitmaps.empty())
    finding.ruled_out.push_back({Cause::Fragmentation, "a rank has none left at all"});
  // The model's advice is for a program that really needs so much. A leak needs mending instead.
  if (!breach.remedy.empty() && finding.cause->cause != Cause::Leak)
    finding.remedies.insert(finding.remedies.begin(), {.text = breach.remedy});
}

Reason explain_leak(const HolderEvidence& suspect, std::string_view unit) {
  const Holder& holder = suspect.holder;
  const LiveObjects& objects = suspect.population;
  const std::string held = amount(holder.count, unit);
  if (holder.role == Role::Defect)
    return {Cause::LibraryDefect, fmt::format("the library has kept {} that it took for {} and should have given back",
                                              held, line_of(holder))};
  if (holder.role == Role::Unexpected || holder.role == Role::InFlight) {
    std::string evidence = fmt::format("messages from {} are not received, and take {}", line_of(holder), held);
    if (const auto& first = suspect.passed_over)
      evidence +=
          fmt::format("; the first went from rank {} to rank {} with tag {} and {}, and later ones have been received",
                      first->source, first->destination, first->tag, amount(first->bytes, "bytes"));
    return {Cause::Leak, evidence};
  }
  if (is_pinned(suspect)) {
    const Pin& pin = holder.pinned_by.front();
    return {Cause::Leak,
            fmt::format("the program has freed {} {}s from {}, but what {} at {} made still refers to them",
                        objects.freed, name_of(objects.kind), place(holder.site), pin.call, place(pin.site))};
  }
  std::string evidence = fmt::format("{} has come to hold {}, and has given back {}", line_of(holder), held,
                                     holder.returned == 0 ? "none" : amount(holder.returned, unit));
  if (holder.returned > 0 && objects.count > 0) evidence += ", so some path loses them";
  if (objects.overwritten)
    evidence += fmt::format("; {} handles were stored in {} variable{}, each over the one before", objects.count,
                            objects.variables, objects.variables == 1 ? "" : "s");
  if (objects.kind == Kind::Request && objects.pending < objects.count && !holder.call.ends_with("_init"))
    evidence += fmt::format("; {} have finished and lack only their wait", objects.count - objects.pending);
  return {Cause::Leak, evidence};
}

std::string how_to_release(const HolderEvidence& suspect) {
  const Holder& holder = suspect.holder;
  const Kind kind = suspect.population.kind;
  if (holder.role == Role::Unexpected || holder.role == Role::InFlight)
    return fmt::format("receive every message of {}, or do not send those that nobody wants", line_of(holder));
  if (is_pinned(suspect))
    return fmt::format("call {} on what {} at {} returns, so that the freed {}s can go",
                       release_call(holder.pinned_by.front()), holder.pinned_by.front().call,
                       place(holder.pinned_by.front().site), name_of(kind));
  if (kind == Kind::Request && !holder.call.ends_with("_init"))
    return fmt::format("complete each request of {} with MPI_Wait or MPI_Waitall", line_of(holder));
  if (kind == Kind::None || kind == Kind::Memory)
    return fmt::format("release what {} takes once it is no longer needed", line_of(holder));
  return fmt::format("call {} on each {} from {} once it is no longer needed", release_call(kind), name_of(kind),
                     line_of(holder));
}

std::vector<Remedy> mend_leaks(const std::vector<HolderEvidence>& leaking, const Finding& finding) {
  std::vector<Remedy> remedies;
  std::int64_t peak = finding.in_use;
  for (const HolderEvidence& suspect : leaking) {
    if (suspect.holder.role == Role::Defect) continue;
    const LiveObjects& objects = suspect.population;
    const std::int64_t pieces = objects.count > 0 ? objects.count : suspect.holding.growths;
    const std::int64_t each = (suspect.holder.count + pieces - 1) / pieces;
    peak -= suspect.holder.count - each * (objects.overwritten ? objects.variables : 1);
    // One change frees both an object and what it pins.
    const Site& site = is_pinned(suspect) ? suspect.holder.pinned_by.front().site : suspect.holder.site;
    std::erase_if(remedies, [&](const Remedy& remedy) { return remedy.site == site; });
    const std::string_view with_those = remedies.empty() ? "" : "with the above, ";
    remedies.push_back(
        {.text = fmt::format("{} ({}use falls to {})", how_to_release(suspect), with_those, amount(peak, finding.unit)),
         .site = site,
         .peak_after = peak});
  }
  return remedies;
}

void add_library_remedies(Finding& finding, const Limit& limit, Demand demand) {
  const Cause cause = finding.cause ? finding.cause->cause : Cause::LiveDemand;
  if (!limit.fixed_in.empty())
    finding.remedies.push_back({.type = Remedy::Type::Upgrade,
                                .text = fmt::format("use {} or later, which does not have this {}", limit.fixed_in,
                                                    cause == Cause::LibraryDefect ? "defect" : "limit"),
                                .release = limit.fixed_in});
  if (limit.knob.empty()) return;
  const std::int64_t value = std::max(demand.amount, finding.in_use + finding.requested) + limit.knob_offset;
  const std::string_view delay = cause == Cause::Leak ? "; with a leak, that only delays the failure" : "";
  const std::string_view reach = demand.whole_run
                                     ? "which is enough for the whole run"
                                     : "to get past this call (`headroom survey` finds what the whole run needs)";
  finding.remedies.push_back({.type = Remedy::Type::Setting,
                              .text = fmt::format("set {}={}, {}{}", limit.knob, value, reach, delay),
                              .variable = limit.knob,
                              .value = value});
}

void correct_from_whole_run(Finding& finding, const ResourceAccount& later, const Origin& largest) {
  if (!finding.cause || finding.cause->cause != Cause::Leak || finding.holders.empty()) return;
  bool seen = false;
  for (int owner = 0; owner < later.owners(); ++owner)
    for (const Holding& holding : later.balance(owner).holdings) {
      if (holding.claim.origin != largest) continue;
      if (holding.amount > 0) return;
      seen = true;
    }
  if (!seen) return;
  const Holder& top = finding.holders.front();
  finding.cause = {Cause::LiveDemand,
                   fmt::format("{} holds {} at once", line_of(top), amount(top.count, finding.unit))};
  finding.ruled_out = {{Cause::Leak, "without the limit, the program goes on to free them all"}};
  for (Remedy& remedy : finding.remedies) remedy.text.insert(0, "if the program can do without so many at once, ");
}

} // namespace headroom
