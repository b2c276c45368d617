// One-sided calls hold requests until their epoch is closed or flushed.
#include "models/common/declare.hpp"

#include <algorithm>

namespace headroom {
namespace {

class OneSided final : public Model {
 public:
  OneSided(const Settings& settings, Context& context)
      : context_(context), requests_(context.ledger().find("requests")), exhausted_(settings.reactions("exhausted")),
        holders_(settings.get<std::string>("holders").value_or("")), deferred_(is_on(settings, "deferred")),
        gets_(holders_ == "gets" || holders_ == "all"), accumulates_(holders_ == "accumulates" || holders_ == "all"),
        puts_(holders_ == "all") {}

  [[nodiscard]] Interests interests() const override {
    if (holders_ == "none" || requests_ == nullptr) return {};
    return {.enter = {Action::OneSided, Action::CloseEpoch, Action::Collective},
            .hooks = {Hook::Destroy},
            .kinds = {Kind::Window}};
  }

  void on_enter(const Event& event) override {
    if (event.call->action == Action::Collective && event.call->form != Form::Fence) return;
    const Object* window = context_.object(event.rank, event.on);
    if (window == nullptr) return;
    if (event.call->action != Action::OneSided) return close(*window, true);
    if (holders_.empty()) return count_unjudged(*window);
    if (!holds_one(event, *window)) return;
    if (!deferred_ && !requests_->fits(event.rank, 1)) return refuse(event.rank, 1);
    if (!deferred_) requests_->charge(event.rank, 1, {origin_of(event), Role::InFlight});
    std::vector<Pending>& pending = pending_[window->id];
    auto site = std::ranges::find(pending, origin_of(event), &Pending::origin);
    if (site == pending.end()) site = pending.insert(site, {origin_of(event)});
    ++site->count;
  }

  void on_destroy(const Object& object) override {
    if (object.kind == Kind::Window) close(object, false);
  }

 private:
  struct Pending {
    Origin origin;
    std::int64_t count = 0;
  };

  [[nodiscard]] bool holds_one(const Event& event, const Object& window) const {
    const Form form = event.call->form;
    const auto target = static_cast<std::size_t>(std::max(event.send.peer, event.receive.peer));
    if (event.call->timing != Timing::Blocking || target >= window.group->ranks.size()) return false;
    if (!(form == Form::Get ? gets_ : form == Form::Put ? puts_ : accumulates_)) return false;
    // Memory that the library allocated is within reach of a plain copy on the same node.
    const Form made = window.origin.call->form;
    const Rank peer = window.group->ranks[target];
    const bool in_reach = made == Form::Allocated || made == Form::Shared;
    return peer != event.rank && !(in_reach && context_.machine().same_node(event.rank, peer));
  }

  /// What the calls cost is unknown, which matters only once a request for each would not fit.
  void count_unjudged(const Object& window) {
    if (!requests_->fits(window.rank, ++unjudged_[window.id]))
      context_.cannot_judge("requests", "an epoch has more one-sided calls than there are requests, and whether they "
                                        "hold any is unknown");
  }

  void close(const Object& window, bool issue) {
    unjudged_.take(window.id);
    std::vector<Pending>& pending = pending_[window.id];
    if (deferred_ && !issue) pending.clear();
    if (deferred_) issue_all(window.rank, pending);
    for (const Pending& site : pending)
      if (site.count != 0) requests_->release(window.rank, site.count, {site.origin, Role::InFlight});
    pending.clear();
  }

  void issue_all(Rank rank, std::vector<Pending>& pending) {
    std::int64_t missing = 0;
    for (Pending& site : pending) {
      const std::int64_t room = requests_->limit(rank).value.value_or(INT64_MAX) - requests_->in_use(rank);
      const std::int64_t issued = std::clamp<std::int64_t>(room, 0, site.count);
      missing += std::exchange(site.count, issued) - issued;
      if (issued != 0) requests_->charge(rank, issued, {site.origin, Role::InFlight});
    }
    if (missing != 0) refuse(rank, missing);
  }

  void refuse(Rank rank, std::int64_t missing) {
    context_.decide(
        {.ranks = {rank},
         .reactions = exhausted_,
         .breach = Breach{.account = requests_,
                          .owner = rank,
                          .requested = missing,
                          .summary = "cannot get a request for a one-sided call",
                          .remedy = "close or flush the epoch more often, or move more data in each call"}});
  }

  Context& context_;
  Account* requests_;
  std::vector<Reaction> exhausted_;
  std::string holders_;
  bool deferred_;
  bool gets_;
  bool accumulates_;
  bool puts_;
  ById<std::vector<Pending>> pending_;
  ById<std::int64_t> unjudged_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "one-sided",
      .summary = "One-sided calls hold requests until their epoch is closed or flushed.",
      .order = 210,
      .parameters = {choice("holders", {"none", "gets", "accumulates", "all"}, "The calls that hold a request each."),
                     flag("deferred", "The calls are only queued, and the call that closes the epoch issues them all."),
                     reaction("exhausted", "The pool of requests is empty.")},
      .make = make_model<OneSided>,
  }};
}
