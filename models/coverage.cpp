// A profile passes a call only where a measurement or a document covers it: at all, and from 2^31 bytes on.
#include "models/api/plugin.hpp"
#include "models/common/call_versions.hpp"
#include "models/common/sizes.hpp"

#include <algorithm>
#include <sstream>

namespace headroom {
namespace {

/// Names of calls with blanks between them. `MPI_` may be left out.
struct CallListKey : param::TextKey {
  using TextKey::TextKey;

  [[nodiscard]] bool names(const Call& call) const {
    std::istringstream words(text().value_or(""));
    for (std::string word; words >> word;)
      if (call.name == word || call.name == "MPI_" + word) return true;
    return false;
  }
};

struct CoverageKeys : param::KeyTable {
  const param::ChoiceKey<MpiVersion> standard{
      this,
      "standard",
      {{"2.1", MpiVersion::V2_1},
       {"2.2", MpiVersion::V2_2},
       {"3.0", MpiVersion::V3_0},
       {"3.1", MpiVersion::V3_1},
       {"4.0", MpiVersion::V4_0},
       {"4.1", MpiVersion::V4_1}},
      "The library has the calls of this version of MPI. If it is unknown, those after 2.1 are unjudged."};
  const CallListKey also_has{this, "also_has", "Later calls that it has too."};
  const CallListKey lacks{this, "lacks", "Calls of its version that it lacks."};
  const CallListKey faulty{this, "faulty", "Calls that it has, but that fail in a small and correct program."};
  const param::BooleanKey large_calls{this, "large_calls",
                                      "Its calls work with 2^31 bytes or elements, but for those in the lists below."};
  const CallListKey bytes_unmeasured{this, "bytes_unmeasured", "Calls not tried with 2^31 bytes, in fewer elements."};
  const CallListKey bytes_fail{this, "bytes_fail", "Calls that fail with that."};
  const param::ReactionKey bytes_overflow{this, "bytes_overflow", "How they fail."};
  const CallListKey elements_unmeasured{this, "elements_unmeasured", "Large-count calls not tried with 2^31 elements."};
  const CallListKey elements_fail{this, "elements_fail", "Calls that fail with that."};
  const param::ReactionKey elements_overflow{this, "elements_overflow", "How they fail."};
};

/// The most that one call moves or describes.
struct CallExtent {
  std::int64_t elements = 0; ///< Of its largest block.
  std::int64_t bytes = 0;    ///< Likewise.
  std::int64_t total = 0;    ///< The bytes of all blocks, or up to the farthest.

  void add(std::int64_t count, std::int64_t element_size, std::int64_t total_count) {
    elements = std::max(elements, count);
    bytes = std::max(bytes, product(count, element_size));
    total = std::max({total, bytes, product(total_count, element_size)});
  }

  static std::int64_t product(std::int64_t one, std::int64_t other) {
    std::int64_t result = 0;
    return __builtin_mul_overflow(one, other, &result) ? (one < 0 ? 0 : INT64_MAX) : result;
  }
};

/// What is known of 2^31 bytes, or of as many elements.
struct LargeCallResults {
  CallListKey unmeasured;
  CallListKey failing;
  param::ReactionKey overflow;
  std::string unit;
};

class CoverageModel final : public Model {
 public:
  CoverageModel(const CoverageKeys& keys, Context& context)
      : context_(context), account_(context.ledger().find("int32")), standard_(keys.standard.choice()),
        also_has_(keys.also_has), lacks_(keys.lacks), faulty_(keys.faulty),
        large_calls_(keys.large_calls.is_true()), bytes_{keys.bytes_unmeasured, keys.bytes_fail, keys.bytes_overflow,
                                                         "bytes"},
        elements_{keys.elements_unmeasured, keys.elements_fail, keys.elements_overflow, "elements"},
        small_block_(INT32_MAX / std::max(context.machine().ranks(), 1)) {}

  [[nodiscard]] Interests interests() const override {
    // The actions that are left out have only calls of MPI 2.1 that carry no size.
    return {.enter = {Action::Send, Action::Receive, Action::SendReceive, Action::MatchProbe, Action::MatchedReceive,
                      Action::Collective, Action::Construct, Action::Make, Action::Free, Action::AttachBuffer,
                      Action::DetachBuffer, Action::AttachRegion, Action::DetachRegion, Action::OneSided,
                      Action::OpenEpoch, Action::CloseEpoch, Action::FileAccess, Action::Configure}};
  }

  void on_enter(const Event& event) override {
    if (event.call->index >= seen_.size() || seen_[event.call->index] == 0) check_presence(*event.call);
    if (may_be_large(event.send) || may_be_large(event.receive) || event.size > INT32_MAX ||
        event.call->form == Form::Neighbor)
      check_extent(event);
  }

 private:
  [[nodiscard]] bool may_be_large(const Transfer& side) const {
    return side.blocks > 0 || CallExtent::product(side.count, side.element_size) > small_block_;
  }

  /// Each call is a resource of its own, as a verdict keeps one reason for each.
  [[gnu::noinline]] void check_presence(const Call& call) {
    seen_.resize(std::max(seen_.size(), std::size_t{call.index} + 1));
    seen_[call.index] = 1;
    if (const std::string why = why_absent(call); !why.empty()) context_.cannot_judge(call.name, why);
  }

  [[nodiscard]] std::string why_absent(const Call& call) const {
    const std::string name(call.name);
    if (lacks_.names(call)) return "the library lacks " + name;
    if (faulty_.names(call)) return name + " has failed on this library even in a small and correct program";
    const MpiVersion version = version_of(call);
    if (version <= standard_.value_or(MpiVersion::V2_1) || also_has_.names(call)) return "";
    const std::string since = name + " came with MPI " + std::string(name_of(version));
    if (!standard_ || standard_ == MpiVersion::V4_0) return since + ", and whether the library has it is unknown";
    return since + ", and the library has MPI " + std::string(name_of(*standard_));
  }

  [[nodiscard]] static bool has_block_for_each_peer(const Call& call) {
    return call.form == Form::Gather || call.form == Form::Scatter || call.form == Form::Allgather ||
           call.form == Form::Alltoall;
  }

  [[nodiscard]] CallExtent extent_of(const Event& event) const {
    if (event.call->form == Form::Neighbor && event.call->has(Call::Trait::CountPerPeer)) return of_neighbors(event);
    CallExtent extent{.bytes = event.size, .total = event.size};
    std::int64_t peers = 1;
    if (const Object* on = has_block_for_each_peer(*event.call) ? context_.object(event.rank, event.on) : nullptr)
      peers = std::ssize(on->group->remote.empty() ? on->group->ranks : on->group->remote);
    for (const Transfer* side : {&event.send, &event.receive}) {
      if (side->blocks > 0 && event.has_all_blocks()) {
        add_blocks(event, *side, extent);
      } else {
        const bool is_even = !event.call->has(Call::Trait::CountPerPeer);
        extent.add(side->count, side->element_size, is_even ? CallExtent::product(side->count, peers) : 0);
      }
    }
    return extent;
  }

  static void add_blocks(const Event& event, const Transfer& side, CallExtent& extent) {
    const auto counts = event.counts(side);
    const auto displacements = event.displacements(side);
    for (std::size_t i = 0; i < counts.size(); ++i)
      if (counts[i] > 0) extent.add(counts[i], side.element_size, std::max(side.count, displacements[i]));
  }

  static CallExtent of_neighbors(const Event& event) {
    CallExtent extent;
    const view::Neighborhood neighborhood = view::Neighborhood::of(event);
    const std::int64_t unit = std::max({event.send.element_size, event.receive.element_size, std::int64_t{1}});
    for (const auto& blocks : {neighborhood.sources, neighborhood.destinations})
      for (const view::Neighbor block : blocks) extent.add(block.bytes / unit, unit, 0);
    return extent;
  }

  [[gnu::noinline]] void check_extent(const Event& event) {
    const Call& call = *event.call;
    const CallExtent extent = extent_of(event);
    if (extent.total <= INT32_MAX || call.kind == Kind::Memory || moves_nothing(event)) return;
    const bool many_elements = call.has(Call::Trait::LargeCount) && extent.elements > INT32_MAX;
    const LargeCallResults& known = many_elements ? elements_ : bytes_;
    if (!large_calls_ || known.unmeasured.names(call) || !why_absent(call).empty()) {
      if (!is_left_to_int32(call, extent)) unjudged(call, "no measurement covers that on this library");
      return;
    }
    if (const std::string_view other = unmeasured_subject(event); !other.empty())
      unjudged(call, "that was not measured on " + std::string(other));
    else if (!known.failing.names(call))
      return;
    else if (extent.bytes > INT32_MAX)
      fail(event, known, many_elements ? extent.elements : extent.bytes);
    else
      unjudged(call, "the library fails on a single block of that size");
  }

  static bool moves_nothing(const Event& event) {
    const Call& call = *event.call;
    const bool has_peers = call.sends() || call.receives() || call.action == Action::OneSided;
    return has_peers && event.send.peer == kNoPeer && event.receive.peer == kNoPeer;
  }

  /// The model `int32` has keys for these sizes, and says itself when they are unknown.
  static bool is_left_to_int32(const Call& call, const CallExtent& extent) {
    if (call.timing != Timing::Blocking || call.has(Call::Trait::LargeCount)) return false;
    if (call.has(Call::Trait::CountPerPeer)) return call.form == Form::Gather && extent.bytes <= INT32_MAX;
    if (call.form == Form::Gather || call.form == Form::Scatter) return extent.bytes <= INT32_MAX;
    return call.action == Action::Receive || call.form == Form::Replace ||
           (call.action == Action::Collective && call.form == Form::Broadcast);
  }

  /// Libraries have other code for these than for the objects of the measurement.
  [[nodiscard]] std::string_view unmeasured_subject(const Event& event) const {
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr) return "";
    if (event.call->action == Action::Collective && !on->group->remote.empty()) return "an intercommunicator";
    if (event.call->action == Action::OneSided && on->origin.call != nullptr && on->origin.call->form != Form::Plain)
      return "this kind of window";
    return "";
  }

  void unjudged(const Call& call, const std::string& why) {
    context_.cannot_judge("int32", std::string(call.name) + " is given 2^31 bytes or more, and " + why);
  }

  void fail(const Event& event, const LargeCallResults& known, std::int64_t value) {
    Breach breach{
        .kind = FindingKind::Overflow,
        .account = account_,
        .owner = event.rank,
        .requested = value,
        .summary = "is given more " + known.unit + " than the library can handle",
        .limit = Limit{.value = INT32_MAX,
                       .known = true,
                       .provenance = known.failing.provenance(),
                       .evidence = known.failing.evidence(),
                       .fixed_in = known.failing.fixed_in()},
        .in_use = 0,
        .cause = Reason{Cause::Overflow, "the program's counts are right, but the call fails with 2^31 " + known.unit},
        .remedy = "move the data in several smaller calls",
        .true_value = value,
        .wrapped_value = wrap32(value)};
    if (event.send.datatype != kNoHandle || event.receive.datatype != kNoHandle) {
      breach.certainty = Certainty::Conditional;
      breach.notes = {"this assumes that a derived datatype fares as the predefined one of the measurement did"};
    }
    context_.decide({.ranks = {event.rank}, .reactions = known.overflow.reactions(), .breach = std::move(breach)});
  }

  Context& context_;
  const Account* account_;
  std::optional<MpiVersion> standard_;
  CallListKey also_has_;
  CallListKey lacks_;
  CallListKey faulty_;
  bool large_calls_;
  LargeCallResults bytes_;
  LargeCallResults elements_;
  std::int64_t small_block_;       ///< A block of this size for every rank stays below 2^31 bytes in all.
  std::vector<std::uint8_t> seen_; ///< By `Call::index`.
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<CoverageModel, CoverageKeys>(
      "coverage", "Which calls the library has, and what each does with 2^31 bytes or elements.", 55)};
}
