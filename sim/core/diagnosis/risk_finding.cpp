#include "risk_finding.hpp"

#include "library_calls.hpp"
#include "phrases.hpp"
#include "remedies.hpp"
#include "sim/core/order/ordering.hpp"

#include <fmt/core.h>

#include <cmath>

namespace headroom {
namespace {

using Place = Backlog::Place;

/// A round number of messages that leaves a tenfold margin.
std::string every_batch(std::optional<std::int64_t> fatal) {
  std::int64_t batch = 1;
  while (batch < 1000 && batch * 100 <= fatal.value_or(INT64_MAX)) batch *= 10;
  return batch == 1 ? "each" : fmt::format("every {}th", grouped(batch));
}

std::string repair_of(const Exposure& exposure, const Holder& sender, std::optional<std::int64_t> fatal) {
  const Call& call = *exposure.parts.front().flow->origin.call;
  const std::string which = every_batch(fatal) + " " + line_of(sender);
  if (call.action == Action::Collective || library_call_at(sender.site))
    return fmt::format("let the ranks synchronize, as with MPI_Barrier, after {}", which);
  switch (exposure.place) {
    case Place::Sender:
      return fmt::format("complete the requests in batches: make {} synchronous, and wait there for all that are open",
                         which);
    case Place::AttachedBuffer:
      return fmt::format("make {} an MPI_Ssend, or attach a buffer for all the messages that can be unreceived at once",
                         which);
    case Place::Receiver: break;
  }
  if (fatal == 1)
    return fmt::format("let the receiver ask for each message of {}, or post its receives first", line_of(sender));
  return fmt::format("make {} synchronous ({})", which,
                     call.returns_request() ? "MPI_Issend, and wait for it" : "MPI_Ssend");
}

std::string_view what_piles_up(Place place) {
  switch (place) {
    case Place::Receiver: return "each that arrives before its receive is kept there";
    case Place::Sender: return "once the queue between the two is full, each takes a request on the sender";
    case Place::AttachedBuffer: return "each that cannot leave keeps its block of the attached buffer";
  }
  return "";
}

std::string evidence_of(const Exposure& exposure, const Lateness& late) {
  const Exposure::Part& part = exposure.parts.front();
  if (part.grows && part.flow->drifts())
    return fmt::format("rank {} waits for rank {}, but each time for a message that lies further back; {}",
                       part.flow->source, late.rank, what_piles_up(exposure.place));
  const std::string lead =
      part.grows
          ? fmt::format(
                "nothing in the loop makes rank {} wait for rank {}, so a late receiver lets its messages pile up",
                part.flow->source, late.rank)
          : fmt::format("rank {} can send {} before it has to wait for rank {}", part.flow->source,
                        amount(late.lead, "messages"), late.rank);
  const bool has_others = exposure.parts.size() > 1 ||
                          (exposure.place == Place::Receiver && exposure.peak && exposure.peak->messages > late.lead);
  return fmt::format("{}{}; {}{}", lead, has_others ? ", beside those of other lines or ranks" : "",
                     what_piles_up(exposure.place),
                     part.bursts > 1 ? ", which stays until the program completes it" : "");
}

Lateness lateness_of(const Threat& threat) {
  const Exposure::Part& part = threat.exposure->parts.front();
  Lateness late{part.flow->destination, part.messages, part.flow->sent, !part.grows};
  if (!threat.times) return late;
  const double share = part.grows ? *threat.times : std::min(*threat.times, 1.0);
  late.fatal = std::max<std::int64_t>(std::llround(std::ceil(share * static_cast<double>(part.messages) - 1e-3)), 1);
  late.times = std::max(*threat.times, 1.0);
  return late;
}

} // namespace

Finding risk_finding(const Threat& threat, RunEvidence& run) {
  const Exposure& exposure = *threat.exposure;
  const Flow& flow = *exposure.parts.front().flow;
  const Resource& resource = threat.account->resource();
  const Lateness late = lateness_of(threat);
  const Holder sender{std::string(flow.origin.call->name), threat.amount, run.resolve(flow.origin.site),
                      exposure.place == Place::Receiver ? Role::Unexpected : Role::InFlight};
  Finding finding{.severity = threat.times ? Severity::Warning : Severity::Note,
                  .kind = FindingKind::Risk,
                  .resource = resource.name,
                  .unit = resource.unit,
                  .scope = resource.scope,
                  .summary = fmt::format("{} can run {} ahead of rank {}", sender.call,
                                         late.is_bounded ? "too far" : "ever further", late.rank),
                  .rank = flow.source,
                  .ranks = {flow.source},
                  .call = sender.call,
                  .site = sender.site,
                  .limit = threat.limit.value,
                  .in_use = threat.amount,
                  .certainty = Certainty::Timing,
                  .holders = {sender},
                  .cause = Reason{Cause::OutrunReceiver, evidence_of(exposure, late)},
                  .remedies = {{.text = repair_of(exposure, sender, late.fatal), .site = sender.site}},
                  .late = late};
  if (exposure.owner != flow.source) finding.owner = exposure.owner;
  if (threat.limit.value) {
    finding.provenance = threat.limit.provenance;
    finding.evidence = threat.limit.evidence;
  }
  if (threat.times && !exposure.grows()) add_library_remedies(finding, threat.limit, {threat.amount, true});
  if (exposure.place == Place::AttachedBuffer && late.times > 1)
    finding.notes.emplace_back("this holds unless the program attaches a larger buffer for a longer run");
  if (run.state.order->of(flow.source).epoch_calls.overlaps(flow.sending)) {
    finding.certainty = Certainty::Conditional;
    finding.notes.emplace_back("this assumes that the sender's one-sided calls do not hold it back");
  }
  if (!run.state.order->of(flow.source).optional_polls.empty()) {
    finding.certainty = Certainty::Conditional;
    finding.notes.emplace_back(
        "the sender has gone on after polls that found nothing; this assumes that it always would");
  }
  return finding;
}

} // namespace headroom
