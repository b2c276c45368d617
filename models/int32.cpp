// Counts, displacements and the library's own sizes that do not fit a 32-bit int.
#include "models/common/declare.hpp"
#include "models/common/trees.hpp"

#include <algorithm>

namespace headroom {
namespace {

constexpr std::int64_t kTurn = std::int64_t{1} << 32;
/// Counts such as -1 and MPI_UNDEFINED are plain mistakes: a product seldom wraps to just below 0.
constexpr std::int64_t kLowestMistake = -32768;

/// A size that some libraries keep in an int.
struct Narrow {
  Narrow(const Settings& settings, const std::string& key, std::string quantity)
      : setting(settings[key]), is_narrow(settings.get<bool>(key)), reactions(settings.reactions(key + "_overflow")),
        what(std::move(quantity)) {}

  Setting setting;
  std::optional<bool> is_narrow;
  std::vector<Reaction> reactions;
  std::string what;
};

class Int32 final : public Model {
 public:
  Int32(const Settings& settings, Context& context)
      : context_(context),
        account_(context.ledger().open({"int32",
                                        "units",
                                        Scope::Rank,
                                        {.value = INT32_MAX,
                                         .known = true,
                                         .provenance = Provenance::Documented,
                                         .evidence = "the MPI standard gives counts and displacements as C ints"},
                                        true})),
        negative_count_(settings.reactions("negative_count")),
        wrapped_displacement_(settings.reactions("wrapped_displacement")),
        broadcast_(settings, "broadcast", "the bytes of a broadcast"),
        scatter_(settings, "scatter", "the bytes of all blocks of a scatter"),
        gather_(settings, "gather", "the bytes that a rank passes up the tree of a gather"),
        gatherv_(settings, "gatherv", "the bytes of all blocks of a gather"),
        replace_(settings, "replace", "the bytes of the buffer to replace"),
        status_(settings, "status", "the bytes received"),
        highest_(static_cast<std::size_t>(context.machine().ranks())) {}

  [[nodiscard]] Interests interests() const override {
    Interests interests{.enter = {Action::Send, Action::Receive, Action::SendReceive, Action::MatchedReceive,
                                  Action::Collective, Action::OneSided, Action::FileAccess, Action::Make}};
    if (status_.is_narrow != false) interests.complete = {Action::Receive};
    return interests;
  }

  void on_enter(const Event& event) override {
    if (!check(event, event.send) || !check(event, event.receive)) return;
    if (event.call->form == Form::Replace) check(event, replace_, event.send.bytes());
    if (event.call->action == Action::Collective) check_inside(event);
  }

  void on_complete(const Event& event) override {
    if (!event.failed && event.call->timing == Timing::Blocking) check(event, status_, event.receive.bytes());
  }

 private:
  void reach(const Event& event, std::int64_t value) {
    std::int64_t& highest = highest_[static_cast<std::size_t>(event.rank)];
    if (value <= highest) return;
    highest = value;
    account_.reach(event.rank, value, origin_of(event));
  }

  bool check(const Event& event, const Transfer& side) {
    if (side.blocks == 0) return check_count(event, side.count);
    return std::ranges::all_of(event.counts(side), [&](std::int64_t count) { return check_count(event, count); }) &&
           check_displacements(event, event.displacements(side));
  }

  bool check_count(const Event& event, std::int64_t count) {
    if (count >= kLowestMistake) {
      reach(event, std::min<std::int64_t>(count, INT32_MAX)); // Larger ones come through the large-count calls.
      return true;
    }
    Breach breach = overflow(event, count + kTurn, "is given a negative count");
    breach.remedy = "compute the count in 64 bits, and send in pieces or with a larger datatype";
    breach.notes = {"the true value assumes that the program's int wrapped around once"};
    decide(event, negative_count_, std::move(breach));
    return false;
  }

  /// A negative displacement is legal. It has wrapped if the one before is closer across 2^31 than across 0.
  bool check_displacements(const Event& event, std::span<const std::int64_t> displacements) {
    std::int64_t previous = 0;
    for (const std::int64_t displacement : displacements) {
      if (previous - displacement > INT32_MAX + std::int64_t{1} && displacement < 0 && displacement >= INT32_MIN) {
        Breach breach = overflow(event, displacement + kTurn, "is given a displacement that has wrapped around");
        breach.remedy = "count displacements in a larger datatype, or move the data in several calls";
        breach.notes = {"a negative displacement is legal, so a real library uses the wrong address without an error"};
        decide(event, wrapped_displacement_, std::move(breach));
        return false;
      }
      reach(event, std::min<std::int64_t>(displacement, INT32_MAX));
      previous = displacement;
    }
    return true;
  }

  void check_inside(const Event& event) {
    const Form form = event.call->form;
    if (form != Form::Broadcast && form != Form::Scatter && form != Form::Gather) return;
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr || !on->group->remote.empty() || event.send.peer < 0) return;
    const Seat seat = seats_.of(*on);
    const int distance = (seat.index - event.send.peer + seat.size) % seat.size;
    const std::int64_t bytes = block_bytes(event, distance == 0);
    if (has_varying_counts(*event.call)) {
      if (form == Form::Gather && distance == 0) check(event, gatherv_, bytes);
    } else if (form == Form::Broadcast) {
      if (distance != 0) check(event, broadcast_, bytes);
    } else if (form == Form::Scatter) {
      const bool has_copy = distance == 0 ? seat.index != 0 : distance % 2 == 0;
      if (has_copy) check(event, scatter_, bytes * seat.size);
    } else if (const int blocks = subtree_size(distance, seat.size); distance != 0 && blocks > 1) {
      check(event, gather_, bytes * blocks);
    }
  }

  void check(const Event& event, const Narrow& narrow, std::int64_t bytes) {
    if (bytes <= INT32_MAX) {
      if (narrow.is_narrow == true) reach(event, bytes);
    } else if (!narrow.is_narrow) {
      context_.cannot_judge("int32",
                            narrow.what + " pass 2^31, and whether the library keeps them in an int is unknown");
    } else if (*narrow.is_narrow) {
      Breach breach = overflow(event, bytes, "overflows an int inside the library");
      breach.limit = Limit{.value = INT32_MAX,
                           .known = true,
                           .provenance = narrow.setting.provenance,
                           .evidence = narrow.setting.evidence,
                           .fixed_in = narrow.setting.fixed_in};
      breach.cause = Reason{Cause::Overflow,
                            "the program's counts are right, but the library keeps " + narrow.what + " in an int"};
      breach.remedy = "move the data in several smaller calls";
      decide(event, narrow.reactions, std::move(breach));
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
  Narrow broadcast_;
  Narrow scatter_;
  Narrow gather_;
  Narrow gatherv_;
  Narrow replace_;
  Narrow status_;
  std::vector<std::int64_t> highest_;
  Seats seats_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  const auto overflow = [](std::string_view name) { return reaction(name, "That size passes 2^31 - 1.", {"value"}); };
  return {{
      .name = "int32",
      .summary = "Counts, displacements and the library's own sizes must fit a 32-bit int.",
      .order = 50,
      .parameters = {reaction("negative_count", "The program gives a negative count.", {"value"}),
                     reaction("wrapped_displacement", "It gives a displacement that has wrapped around.", {"value"}),
                     flag("broadcast", "The bytes of a broadcast are kept in an int."), overflow("broadcast_overflow"),
                     flag("scatter",
                          "So are those of all blocks of a scatter, on inner ranks and a root other than 0."),
                     overflow("scatter_overflow"), flag("gather", "So are those of a subtree in a gather."),
                     overflow("gather_overflow"),
                     flag("gatherv", "So are those of all blocks at the root of MPI_Gatherv."),
                     overflow("gatherv_overflow"), flag("replace", "So are those of MPI_Sendrecv_replace."),
                     overflow("replace_overflow"), flag("status", "So are the received bytes in a status."),
                     overflow("status_overflow")},
      .make = make_model<Int32>,
  }};
}
