// A tag may not pass MPI_TAG_UB.
#include "models/common/declare.hpp"

#include <algorithm>
#include <bit>

namespace headroom {
namespace {

constexpr std::int64_t kStandardBound = 32767;

/// Without a known bound, tags up to the standard's least are safe.
Limit bound_of(const Settings& settings, bool by_bits) {
  Limit bound = settings.limit(by_bits ? "network_bits" : "bound");
  if (!bound.known)
    return {.provenance = Provenance::Documented,
            .evidence = "the MPI standard guarantees 32767",
            .at_least = kStandardBound};
  if (by_bits && bound.value) {
    bound.value = (std::int64_t{1} << (*bound.value - 1)) - 1;
    bound.knob.clear(); // It counts bits, not tags.
  }
  return bound;
}

bool goes_by_bits(const Settings& settings, const Machine& machine) {
  return settings.limit("network_bits").known && (machine.nodes.size() > 1 || !settings.limit("bound").known);
}

class Tags final : public Model {
 public:
  Tags(const Settings& settings, Context& context)
      : context_(context), by_bits_(goes_by_bits(settings, context.machine())),
        account_(context.ledger().open({"tags", "tags", Scope::Rank, bound_of(settings, by_bits_), true})),
        too_large_(settings.reactions("too_large")), bound_(account_.resource().limit.value.value_or(INT32_MAX)),
        is_known_(settings.limit("bound").known || by_bits_), bits_knob_(by_bits_ ? settings["network_bits"].knob : ""),
        highest_(static_cast<std::size_t>(context.machine().ranks())) {}

  [[nodiscard]] Interests interests() const override {
    return {.enter = {Action::Send, Action::Receive, Action::SendReceive, Action::Probe, Action::MatchProbe}};
  }

  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const override {
    if (name != "MPI_TAG_UB") return std::nullopt;
    return is_known_ ? std::min<std::int64_t>(bound_, INT32_MAX) : kStandardBound;
  }

  void on_enter(const Event& event) override {
    const std::int32_t tag = std::max(event.send.tag, event.receive.tag);
    std::int32_t& highest = highest_[static_cast<std::size_t>(event.rank)];
    if (tag <= highest) return;
    if (tag > bound_) return refuse(event, event.send.tag > bound_ ? event.send.tag : tag);
    highest = tag;
    account_.reach(event.rank, tag, origin_of(event));
  }

 private:
  void refuse(const Event& event, std::int32_t tag) {
    Breach breach{.account = &account_,
                  .owner = event.rank,
                  .requested = tag,
                  .summary = "is given tag " + std::to_string(tag) + ", above MPI_TAG_UB",
                  .in_use = 0,
                  .cause = Reason{Cause::ProgramError, "the standard guarantees only tags up to 32767"},
                  .remedy = "keep tags within MPI_TAG_UB, which MPI_Comm_get_attr gives, or tell messages apart by "
                            "communicator"};
    if (!bits_knob_.empty())
      breach.notes = {bits_knob_ + "=" + std::to_string(std::bit_width(static_cast<std::uint32_t>(tag)) + 1) +
                      " would admit this tag"};
    context_.decide({.ranks = {event.rank},
                     .reactions = too_large_,
                     .fields = {{"tag", std::to_string(tag)}},
                     .breach = std::move(breach)});
  }

  Context& context_;
  bool by_bits_;
  Account& account_;
  std::vector<Reaction> too_large_;
  std::int64_t bound_;
  bool is_known_;
  std::string bits_knob_;
  std::vector<std::int32_t> highest_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  Parameter bits =
      count("network_bits", "bits", "On several nodes, or if `bound` is unknown, the bound is 2^(bits - 1) - 1.", 32);
  bits.least = 2;
  return {{
      .name = "tags",
      .summary = "A tag may not pass MPI_TAG_UB.",
      .order = 60,
      .parameters = {count("bound", "", "MPI_TAG_UB. If unknown, tags above 32767 are unjudged."), bits,
                     reaction("too_large", "A tag is above the bound.", {"tag"})},
      .make = make_model<Tags>,
  }};
}
