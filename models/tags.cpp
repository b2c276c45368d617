// A tag may not pass MPI_TAG_UB.
#include "models/api/plugin.hpp"
#include "models/common/level_filter.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace headroom {
namespace {

constexpr std::int64_t kStandardBound = 32767;

struct TagKeys : param::KeyTable {
  const param::CountKey bound{this, "bound", "", "MPI_TAG_UB. If unknown, tags above 32767 are unjudged."};
  const param::CountKey network_bits{this,
                                     "network_bits",
                                     "bits",
                                     "On several nodes, or if `bound` is unknown, the bound is 2^(bits - 1) - 1.",
                                     {.least = 2, .most = 32}};
  const param::ReactionKey too_large{this, "too_large", "A tag is above the bound.", {"tag"}};
};

/// Where the profile has no bound, tags up to the one that the standard guarantees are safe.
Limit bound_of(const TagKeys& keys, bool by_bits) {
  Limit bound = (by_bits ? keys.network_bits : keys.bound).limit();
  if (!bound.known)
    return {.provenance = Provenance::Documented,
            .evidence = "the MPI standard guarantees 32767",
            .at_least = kStandardBound};
  if (by_bits && bound.value) {
    bound.value = (std::int64_t{1} << (*bound.value - 1)) - 1;
    bound.knob.clear(); // The knob counts bits, so a remedy cannot set it to a tag.
  }
  return bound;
}

bool is_bound_by_bits(const TagKeys& keys, const Machine& machine) {
  return keys.network_bits.is_known() && (machine.nodes.size() > 1 || !keys.bound.is_known());
}

class TagModel final : public Model {
 public:
  TagModel(const TagKeys& keys, Context& context)
      : context_(context), by_bits_(is_bound_by_bits(keys, context.machine())),
        account_(context.ledger().open({"tags", "tags", Scope::Rank, bound_of(keys, by_bits_), true})),
        too_large_(keys.too_large.reactions()), bound_(account_.resource().limit.value.value_or(INT32_MAX)),
        is_known_(keys.bound.is_known() || by_bits_), bits_knob_(by_bits_ ? keys.network_bits.knob() : ""),
        level_(account_, context.machine()) {}

  [[nodiscard]] Interests interests() const override {
    return {.enter = {Action::Send, Action::Receive, Action::SendReceive, Action::Probe, Action::MatchProbe,
                      Action::ReadTagBound, Action::Construct}};
  }

  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const override {
    if (name != "MPI_TAG_UB") return std::nullopt;
    return is_known_ ? std::min<std::int64_t>(bound_, INT32_MAX) : kStandardBound;
  }

  void on_enter(const Event& event) override {
    if (event.call->action == Action::Construct) return note_communicator(event);
    if (event.call->action == Action::ReadTagBound) {
      last_read_bound_.insert(event.rank);
      return;
    }
    if (!last_read_bound_.empty()) last_read_bound_.erase(event.rank);
    const std::int32_t tag = std::max(event.send.tag, event.receive.tag);
    if (tag <= 0 || (!within_bound_.empty() && within_bound_.contains({event.rank, event.on}))) return;
    if (tag > bound_) return refuse(event, event.send.tag > bound_ ? event.send.tag : tag);
    level_.reach(event, tag);
  }

 private:
  /// A library that asks for the bound as it makes a communicator for itself starts its tags over there, as mpi4py
  /// does for reductions of objects. A recording has no variable for a handle that a library or binding made.
  void note_communicator(const Event& event) {
    if (last_read_bound_.erase(event.rank) > 0 && event.variable == 0 && event.call->name == "MPI_Comm_dup")
      within_bound_.insert({event.rank, event.handle});
    else
      within_bound_.erase({event.rank, event.handle});
  }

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
  LevelFilter level_;
  std::set<Rank> last_read_bound_; ///< And have sent, received and constructed nothing since.
  std::set<std::pair<Rank, Handle>> within_bound_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<TagModel, TagKeys>("tags", "A tag may not pass MPI_TAG_UB.", 60)};
}
