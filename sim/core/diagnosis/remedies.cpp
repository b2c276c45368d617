#include "remedies.hpp"

#include "library_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t kMostRemedies = 16; // The holders show the other lines.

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

std::string call_at(const std::string& mpi_call, const Site& site) {
  const auto library = library_call_at(site);
  const std::string& name = library ? library->name : mpi_call;
  return fmt::format("{} at {}", name.empty() ? "the call" : name, place(site));
}

std::string how_to_release_in(const LibraryCall& library, const std::string& line) {
  if (library.release.empty())
    return fmt::format("give back what {} makes once it is no longer needed, in the way that its library provides",
                       line);
  return fmt::format("call {} on each {} of {} once it is no longer needed", library.release, library.object, line);
}

/// One change frees both an object and what it pins.
const Site& site_to_change(const HolderEvidence& suspect) {
  return suspect.is_pinned() && !suspect.holder.pinned_by.empty() ? suspect.holder.pinned_by.front().site
                                                                  : suspect.holder.site;
}

} // namespace

std::string line_of(const Holder& holder) { return call_at(holder.call, holder.site); }

std::string how_to_release(const HolderEvidence& suspect) {
  const Holder& holder = suspect.holder;
  const Kind kind = suspect.population.kind;
  const Site& site = site_to_change(suspect);
  if (const auto library = library_call_at(site, &site == &holder.site ? kind : Kind::Request))
    return how_to_release_in(*library, call_at(holder.call, site));
  const bool is_late = suspect.fate == HandleFate::Completed;
  if (holder.role == Role::Unexpected || (holder.role == Role::InFlight && suspect.holding.claim.origin.call->sends()))
    return is_late
               ? fmt::format("receive the messages of {} within the loop", line_of(holder))
               : fmt::format("receive every message of {}, or do not send those that nobody wants", line_of(holder));
  if (holder.role == Role::InFlight)
    return fmt::format("complete the operations of {} within the loop", line_of(holder));
  if (&site != &holder.site)
    return fmt::format("call {} on what {} at {} returns, so that the freed {}s can go",
                       release_call(holder.pinned_by.front()), holder.pinned_by.front().call, place(site),
                       name_of(kind));
  if (kind == Kind::Request && !holder.call.ends_with("_init"))
    return fmt::format("complete each request of {} with MPI_Wait or MPI_Waitall{}", line_of(holder),
                       is_late ? " within the loop" : "");
  if (kind == Kind::None || kind == Kind::Memory)
    return fmt::format("release what {} takes once it is no longer needed", line_of(holder));
  return fmt::format("call {} on each {} from {} once it is no longer needed", release_call(kind), name_of(kind),
                     line_of(holder));
}

std::vector<Remedy> leak_remedies(const std::vector<HolderEvidence>& leaking, const Finding& finding) {
  std::vector<std::pair<const HolderEvidence*, std::int64_t>> lines; // With what mending each gives back.
  for (const HolderEvidence& suspect : leaking) {
    if (suspect.holder.role == Role::Defect || lines.size() == kMostRemedies) continue;
    const LiveObjects& objects = suspect.population;
    const std::int64_t pieces = objects.count > 0 ? objects.count : suspect.holding.trend.growths();
    const std::int64_t each = (suspect.holder.count + pieces - 1) / pieces;
    const auto known = std::ranges::find_if(lines, [&](const auto& line) {
      return is_known(site_to_change(suspect))
                 ? have_same_user_lines(site_to_change(*line.first), site_to_change(suspect))
                 : line.first->holder.call == suspect.holder.call;
    });
    (known != lines.end() ? *known : lines.emplace_back(&suspect, 0)).second +=
        suspect.holder.count - each * (objects.overwritten ? objects.variables : 1);
  }
  std::vector<Remedy> remedies;
  std::int64_t peak = finding.in_use;
  for (const auto& [suspect, given_back] : lines) {
    peak -= given_back;
    const std::string_view with_those = remedies.empty() ? "" : "with the above, ";
    remedies.push_back({.text = fmt::format("{} ({}use falls to {})", how_to_release(*suspect), with_those,
                                            amount(peak, finding.unit)),
                        .site = site_to_change(*suspect),
                        .peak_after = peak});
  }
  return remedies;
}

Remedy reduce_demand(const HolderEvidence& suspect, const Finding& finding) {
  const Holder& holder = suspect.holder;
  const std::int64_t room = finding.limit.value_or(0) - (finding.in_use - holder.count);
  const std::string bound = fmt::format("so that {} never needs more than {} at once", line_of(holder),
                                        amount(std::max<std::int64_t>(room, 0), finding.unit));
  std::string text;
  const Action action =
      suspect.holding.claim.origin.call != nullptr ? suspect.holding.claim.origin.call->action : Action::Init;
  if (library_call_at(holder.site))
    text = "use less at a time, or " + how_to_release(suspect) + ", " + bound;
  else if (action == Action::OneSided)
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

Remedy hold_sender_back(const HolderEvidence& suspect, const Finding& finding) {
  const Holder& sender = suspect.holder;
  if (library_call_at(sender.site) || suspect.holding.claim.origin.call->action == Action::Collective)
    return {.text = fmt::format("hold the sender back: let the ranks synchronize now and then between the calls of {}",
                                line_of(sender)),
            .site = sender.site};
  // With this much to spare, ten senders can each be a whole batch ahead.
  const std::int64_t messages = sender.count / std::max<std::int64_t>(finding.requested, 1);
  std::int64_t batch = 1;
  while (batch < 1000 && batch * 100 <= messages) batch *= 10;
  const std::string which = batch == 1 ? "each" : fmt::format("every {}th", batch);
  const std::string_view then = sender.role == Role::Unexpected ? "or post the receives before the messages are sent"
                                                                : "and complete any open sends there";
  return {.text = fmt::format("hold the sender back: make {} {} an MPI_Ssend, {}", which, line_of(sender), then),
          .site = sender.site};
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

} // namespace headroom
