// One-sided calls hold requests until their epoch is closed or flushed.
#include "models/api/plugin.hpp"

#include <algorithm>
#include <utility>

namespace headroom {
namespace {

/// The one-sided calls that hold a request each.
enum class RequestHolders : std::uint8_t { None, Gets, Accumulates, All };

struct OneSidedKeys : param::KeyTable {
  const param::ChoiceKey<RequestHolders> holders{this,
                                                 "holders",
                                                 {{"none", RequestHolders::None},
                                                  {"gets", RequestHolders::Gets},
                                                  {"accumulates", RequestHolders::Accumulates},
                                                  {"all", RequestHolders::All}},
                                                 "The calls that hold a request each."};
  const param::BooleanKey irregular{this, "irregular",
                                    "So does any other call on a dynamic or shared window, or with gaps in the data "
                                    "that it fetches or at its target."};
  const param::BooleanKey copies_allocated{
      this, "copies_allocated",
      "Within a node, no call on a window that the library allocated holds one. Assumed if unknown."};
  const param::BooleanKey until_progress{this, "until_progress",
                                         "Any call that waits or polls gives them back, as a flush does."};
  const param::BooleanKey deferred{this, "deferred",
                                   "The calls are only queued, and the call that closes the epoch issues them all."};
  const param::ReactionKey exhausted{this, "exhausted", "The pool of requests is empty."};
};

class OneSidedModel final : public Model {
 public:
  OneSidedModel(const OneSidedKeys& keys, Context& context)
      : context_(context), requests_(context.ledger().find("requests")), exhausted_(keys.exhausted.reactions()),
        holders_(keys.holders.choice()), deferred_(keys.deferred.is_true()), irregular_(keys.irregular.is_true()),
        copies_allocated_(!keys.copies_allocated.is_false()), until_progress_(keys.until_progress.is_true()) {}

  [[nodiscard]] Interests interests() const override {
    if (holders_ == RequestHolders::None || requests_ == nullptr) return {};
    return {.enter = {Action::OneSided, Action::CloseEpoch, Action::Collective},
            .hooks = until_progress_ ? std::vector{Hook::Destroy, Hook::Progress} : std::vector{Hook::Destroy},
            .kinds = {Kind::Window}};
  }

  void on_enter(const Event& event) override {
    if (event.call->action == Action::Collective && event.call->form != Form::Fence) return;
    const Object* window = context_.object(event.rank, event.on);
    if (window == nullptr) return;
    if (event.call->action != Action::OneSided) return close_epoch(*window, true);
    if (!holders_) return count_unjudged(*window);
    if (lacks_layout(event)) return count_unjudged(*window);
    if (!holds_one(event, *window)) return;
    if (!deferred_ && !requests_->fits(event.rank, 1)) return refuse(event.rank, 1);
    if (!deferred_) requests_->charge(event.rank, 1, {origin_of(event), Role::InFlight});
    std::vector<EpochCalls>& pending = pending_[window->id];
    if (pending.empty() && until_progress_) busy_windows_[static_cast<std::uint32_t>(event.rank)].push_back(window);
    auto site = std::ranges::find(pending, origin_of(event), &EpochCalls::origin);
    if (site == pending.end()) site = pending.insert(site, {origin_of(event)});
    ++site->count;
  }

  void on_destroy(const Object& object) override {
    if (object.kind != Kind::Window) return;
    close_epoch(object, false);
    std::erase(busy_windows_[static_cast<std::uint32_t>(object.rank)], &object);
  }

  void on_progress(Rank rank) override {
    for (const Object* window : busy_windows_.take(static_cast<std::uint32_t>(rank))) close_epoch(*window, true);
  }

 private:
  /// The calls from one site that hold a request until the epoch closes.
  struct EpochCalls {
    Origin origin;
    std::int64_t count = 0;
  };

  [[nodiscard]] bool form_holds_one(Form form) const {
    if (holders_ == RequestHolders::All) return true;
    return form != Form::Put && holders_ == (form == Form::Get ? RequestHolders::Gets : RequestHolders::Accumulates);
  }

  [[nodiscard]] bool holds_one(const Event& event, const Object& window) const {
    const Form form = event.call->form;
    const auto target = static_cast<std::size_t>(std::max(event.send.peer, event.receive.peer));
    if (event.call->timing != Timing::Blocking || target >= window.group->ranks.size()) return false;
    const Form made = window.origin.call->form;
    const auto layout = view::AccessLayout::of(event);
    const bool is_irregular = made == Form::Dynamic || made == Form::Shared || layout.target_has_gaps ||
                              (layout.origin_has_gaps && form == Form::Get);
    if (!form_holds_one(form) && !(irregular_ && is_irregular)) return false;
    const Rank peer = window.group->ranks[target];
    const bool is_copied = copies_allocated_ && (made == Form::Allocated || made == Form::Shared);
    return peer != event.rank && !(is_copied && context_.machine().same_node(event.rank, peer));
  }

  /// Some traces do not say whether a derived datatype has gaps.
  [[nodiscard]] bool lacks_layout(const Event& event) const {
    return irregular_ && !form_holds_one(event.call->form) && !view::AccessLayout::of(event).is_known &&
           (event.send.datatype != kNoHandle || event.receive.datatype != kNoHandle);
  }

  /// The profile does not say which calls hold a request. That matters only once a request for each would not fit.
  void count_unjudged(const Object& window) {
    if (!requests_->fits(window.rank, ++unjudged_[window.id]))
      context_.cannot_judge("requests", "an epoch has more one-sided calls than there are requests, and whether they "
                                        "hold any is unknown");
  }

  void close_epoch(const Object& window, bool issue) {
    unjudged_.take(window.id);
    std::vector<EpochCalls>& pending = pending_[window.id];
    if (deferred_ && !issue) pending.clear();
    if (deferred_) issue_all(window.rank, pending);
    for (const EpochCalls& site : pending)
      if (site.count != 0) requests_->release(window.rank, site.count, {site.origin, Role::InFlight});
    pending.clear();
  }

  void issue_all(Rank rank, std::vector<EpochCalls>& pending) {
    std::int64_t missing = 0;
    for (EpochCalls& site : pending) {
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
  std::optional<RequestHolders> holders_;
  bool deferred_;
  bool irregular_;
  bool copies_allocated_;
  bool until_progress_;
  ById<std::vector<const Object*>> busy_windows_; ///< By rank.
  ById<std::vector<EpochCalls>> pending_;
  ById<std::int64_t> unjudged_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<OneSidedModel, OneSidedKeys>(
      "one-sided", "One-sided calls hold requests until their epoch is closed or flushed.", 210)};
}
