// Counts, displacements and the library's own sizes that do not fit a 32-bit int.
#include "models/api/plugin.hpp"
#include "models/common/collective_steps.hpp"
#include "models/common/group_rank.hpp"
#include "models/common/level_filter.hpp"
#include "models/common/sizes.hpp"

#include <algorithm>

namespace headroom {
namespace {

constexpr std::int64_t kIntRange = std::int64_t{1} << 32;
/// Every negative count fails. Those from here to -1, such as MPI_UNDEFINED, are reported as invalid arguments of the
/// program, and lower ones as overflows.
constexpr std::int64_t kLowestInvalidCount = -32768;

struct OverflowKey : param::ReactionKey {
  OverflowKey(param::KeyTable* table, std::string_view name)
      : ReactionKey(table, name, "The size in the key above passes 2^31 - 1.", {"value"}) {}
};

struct Int32Keys : param::KeyTable {
  const param::ReactionKey negative_count{this, "negative_count", "The program gives a negative count.", {"value"}};
  const param::ReactionKey wrapped_displacement{
      this, "wrapped_displacement", "The program gives a displacement that has wrapped around.", {"value"}};
  const param::BooleanKey broadcast{this, "broadcast", "The bytes of a broadcast are kept in an int."};
  const OverflowKey broadcast_overflow{this, "broadcast_overflow"};
  const param::BooleanKey scatter{
      this, "scatter",
      "The bytes of all blocks of a scatter are kept in an int, on inner ranks and a root other than 0."};
  const OverflowKey scatter_overflow{this, "scatter_overflow"};
  const param::BooleanKey gather{this, "gather", "The bytes of a subtree in a gather are kept in an int."};
  const OverflowKey gather_overflow{this, "gather_overflow"};
  const param::BooleanKey gatherv{this, "gatherv",
                                  "The bytes of all blocks at the root of MPI_Gatherv are kept in an int."};
  const OverflowKey gatherv_overflow{this, "gatherv_overflow"};
  const param::BooleanKey replace{this, "replace", "The bytes of MPI_Sendrecv_replace are kept in an int."};
  const OverflowKey replace_overflow{this, "replace_overflow"};
  const param::BooleanKey status{this, "status", "The received bytes in a status are kept in an int."};
  const OverflowKey status_overflow{this, "status_overflow"};
};

/// A size that some libraries keep in an int.
struct InternalSize {
  param::BooleanKey is_int;
  param::ReactionKey overflow;
  std::string what;
};

class Int32Model final : public Model {
 public:
  Int32Model(const Int32Keys& keys, Context& context)
      : context_(context),
        account_(context.ledger().open({"int32",
                                        "units",
                                        Scope::Rank,
                                        {.value = INT32_MAX,
                                         .known = true,
                                         .provenance = Provenance::Documented,
                                         .evidence = "the MPI standard gives counts and displacements as C ints"},
                                        true})),
        negative_count_(keys.negative_count.reactions()),
        wrapped_displacement_(keys.wrapped_displacement.reactions()), broadcast_{keys.broadcast,
                                                                                 keys.broadcast_overflow,
                                                                                 "the bytes of a broadcast"},
        scatter_{keys.scatter, keys.scatter_overflow, "the bytes of all blocks of a scatter"},
        gather_{keys.gather, keys.gather_overflow, "the bytes that a rank passes up the tree of a gather"},
        gatherv_{keys.gatherv, keys.gatherv_overflow, "the bytes of all blocks of a gather"},
        replace_{keys.replace, keys.replace_overflow, "the bytes of the buffer to replace"},
        status_{keys.status, keys.status_overflow, "the bytes received"}, level_(account_, context.machine()) {}

  [[nodiscard]] Interests interests() const override {
    Interests interests{.enter = {Action::Send, Action::Receive, Action::SendReceive, Action::MatchedReceive,
                                  Action::Collective, Action::OneSided, Action::FileAccess, Action::Make}};
    if (!status_.is_int.is_false()) interests.complete = {Action::Receive};
    return interests;
  }

  void on_enter(const Event& event) override {
    if (!check_arguments(event, event.send) || !check_arguments(event, event.receive)) return;
    if (event.call->form == Form::Replace) check_size(event, replace_, event.send.bytes());
    if (event.call->action == Action::Collective) check_collective(event);
  }

  void on_complete(const Event& event) override {
    if (!event.failed && event.call->timing == Timing::Blocking) check_size(event, status_, event.receive.bytes());
  }

 private:
  void reach(const Event& event, std::int64_t value) {
    if (value > 0) level_.reach(event, static_cast<std::int32_t>(value));
  }

  bool check_arguments(const Event& event, const Transfer& side) {
    if (side.blocks == 0) return side.count == 0 || check_count(event, side.count);
    return std::ranges::all_of(event.counts(side), [&](std::int64_t count) { return check_count(event, count); }) &&
           check_displacements(event, event.displacements(side));
  }

  bool check_count(const Event& event, std::int64_t count) {
    if (count >= kLowestInvalidCount) {
      reach(event, std::min<std::int64_t>(count, INT32_MAX)); // Larger ones come through the large-count calls.
      return true;
    }
    Breach breach = overflow(event, count + kIntRange, "is given a negative count");
    breach.remedy = "compute the count in 64 bits, and send in pieces or with a larger datatype";
    breach.notes = {"the true value assumes that the program's int wrapped around once"};
    decide(event, negative_count_, std::move(breach));
    return false;
  }

  /// A negative displacement is legal, so no event proves that one has wrapped. One that lies more than 2^31 below the
  /// displacement before it is reported, on the stated assumption that it has.
  bool check_displacements(const Event& event, std::span<const std::int64_t> displacements) {
    std::int64_t previous = 0;
    for (const std::int64_t displacement : displacements) {
      if (previous - displacement > INT32_MAX + std::int64_t{1} && displacement < 0 && displacement >= INT32_MIN) {
        Breach breach = overflow(event, displacement + kIntRange, "is given a displacement that has wrapped around");
        breach.remedy = "count displacements in a larger datatype, or move the data in several calls";
        breach.certainty = Certainty::Conditional;
        breach.notes = {"this assumes that the program did not mean a displacement more than 2^31 below the one before",
                        "a negative displacement is legal, so a real library uses the wrong address without an error"};
        decide(event, wrapped_displacement_, std::move(breach));
        return false;
      }
      reach(event, std::min<std::int64_t>(displacement, INT32_MAX));
      previous = displacement;
    }
    return true;
  }

  /// The sizes that a library computes itself inside a broadcast, scatter or gather.
  void check_collective(const Event& event) {
    const Form form = event.call->form;
    if (form != Form::Broadcast && form != Form::Scatter && form != Form::Gather) return;
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr || !on->group->remote.empty() || event.send.peer < 0) return;
    const RankAndSize caller = group_ranks_.of(*on);
    const int distance = (caller.rank - event.send.peer + caller.size) % caller.size;
    const std::int64_t bytes = block_bytes(event, distance == 0);
    if (event.call->has(Call::Trait::CountPerPeer)) {
      if (form == Form::Gather && distance == 0) check_size(event, gatherv_, bytes);
    } else if (form == Form::Broadcast) {
      if (distance != 0) check_size(event, broadcast_, bytes);
    } else if (const InternalSize& size = form == Form::Scatter ? scatter_ : gather_;
               distance == 0 && !size.is_int.is_known()) {
      // The model `coverage` judges a single block of that size.
      if (bytes <= INT32_MAX) check_size(event, size, bytes * caller.size);
    } else if (form == Form::Scatter) {
      const bool has_copy = distance == 0 ? caller.rank != 0 : distance % 2 == 0;
      if (has_copy) check_size(event, scatter_, bytes * caller.size);
    } else if (const int blocks = subtree_size(distance, caller.size); distance != 0 && blocks > 1) {
      check_size(event, gather_, bytes * blocks);
    }
  }

  void check_size(const Event& event, const InternalSize& size, std::int64_t bytes) {
    if (bytes <= INT32_MAX) {
      if (size.is_int.is_true()) reach(event, bytes);
    } else if (!size.is_int.is_known()) {
      context_.cannot_judge("int32", size.what + " pass 2^31, and whether the library keeps them in an int is unknown");
    } else if (size.is_int.is_true()) {
      Breach breach = overflow(event, bytes, "overflows an int inside the library");
      breach.limit = Limit{.value = INT32_MAX,
                           .known = true,
                           .provenance = size.is_int.provenance(),
                           .evidence = size.is_int.evidence(),
                           .fixed_in = size.is_int.fixed_in()};
      breach.cause =
          Reason{Cause::Overflow, "the program's counts are right, but the library keeps " + size.what + " in an int"};
      breach.remedy = "move the data in several smaller calls";
      decide(event, size.overflow.reactions(), std::move(breach));
    }
  }

  [[nodiscard]] Breach overflow(const Event& event, std::int64_t value, std::string summary) const {
    return {.kind = FindingKind::Overflow,
            .account = &account_,
            .owner = event.rank,
            .requested = value,
            .summary = std::move(summary),
            .in_use = 0,
            .cause = Reason{Cause::Overflow, std::to_string(value) + " does not fit a 32-bit int"},
            .true_value = value,
            .wrapped_value = wrap32(value)};
  }

  void decide(const Event& event, const std::vector<Reaction>& reactions, Breach breach) {
    const std::string value = std::to_string(wrap32(breach.requested));
    context_.decide(
        {.ranks = {event.rank}, .reactions = reactions, .fields = {{"value", value}}, .breach = std::move(breach)});
  }

  Context& context_;
  Account& account_;
  std::vector<Reaction> negative_count_;
  std::vector<Reaction> wrapped_displacement_;
  InternalSize broadcast_;
  InternalSize scatter_;
  InternalSize gather_;
  InternalSize gatherv_;
  InternalSize replace_;
  InternalSize status_;
  LevelFilter level_;
  GroupRankCache group_ranks_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<Int32Model, Int32Keys>(
      "int32", "Counts, displacements and the library's own sizes must fit a 32-bit int.", 50)};
}
