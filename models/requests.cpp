// The pool of request objects: those that the program sees, and those that the library takes for itself.
#include "models/api/plugin.hpp"
#include "models/common/collective_steps.hpp"
#include "models/common/common_keys.hpp"
#include "models/common/group_rank.hpp"
#include "models/common/invariant.hpp"
#include "models/common/resource_pool.hpp"

namespace headroom {
namespace {

/// The nonblocking collectives that complete within their call on a communicator of one rank.
enum class InstantCollectives : std::uint8_t { None, Barrier, Reductions };

struct RequestKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "requests", "The requests of one process."};
  const AtLeastKey at_least{this, "requests"};
  const param::CountKey send_cap{this, "send_cap", "requests",
                                 "If a number: sends have a pool of their own, held until the data has left."};
  const param::SizeKey instant_send{
      this, "instant_send", "The largest eager nonblocking send that takes no request; if unknown, all take one."};
  const param::BooleanKey lone_sends_queue{this, "lone_sends_queue",
                                           "On a communicator of one rank, even such a send takes one."};
  const param::ChoiceKey<InstantCollectives> instant_alone{
      this,
      "instant_alone",
      {{"none", InstantCollectives::None},
       {"barrier", InstantCollectives::Barrier},
       {"reductions", InstantCollectives::Reductions}},
      "The nonblocking collectives that take none on a communicator of one rank. The last includes barrier and "
      "broadcast."};
  const param::SizeKey whole_write{
      this, "whole_write", "The largest blocking eager send that takes no request; if unknown, none takes one."};
  const param::BooleanKey unexpected{this, "unexpected",
                                     "A message that arrives before its receive takes a request on the receiver."};
  const param::BooleanKey matched_probes{this, "matched_probes",
                                         "A message from MPI_Mprobe takes one until it is received."};
  const param::BooleanKey collective_leak{this, "collective_leak",
                                          "A defect: a send inside a collective never gives its request back."};
  const param::ReactionKey exhausted{
      this, "exhausted", "The pool is empty. It stands in for the next three where they are unknown.", {"queued"}};
  const param::ReactionKey exhausted_in_receive{
      this, "exhausted_in_receive", "The pool is empty in a blocking receive.", {"queued"}};
  const param::ReactionKey exhausted_in_eager_send{
      this, "exhausted_in_eager_send", "The pool is empty in a blocking eager send.", {"queued"}};
  const param::ReactionKey exhausted_on_arrival{
      this, "exhausted_on_arrival", "The pool is empty when an early message arrives.", {"queued"}};
  const param::ReactionKey sends_exhausted{this, "sends_exhausted", "The pool of `send_cap` is empty."};
};

class RequestModel final : public Model {
 public:
  RequestModel(const RequestKeys& keys, Context& context)
      : context_(context), pool_(context, {.resource = {"requests", "requests", Scope::Rank, keys.cap.limit()},
                                           .summary = "cannot get a request",
                                           .reactions = keys.exhausted.reactions(),
                                           .at_least = keys.at_least.limit(),
                                           .notes = fitted_notes({keys.whole_write})}),
        in_receive_(keys.exhausted_in_receive.reactions_or(keys.exhausted.reactions())),
        in_eager_send_(keys.exhausted_in_eager_send.reactions_or(keys.exhausted.reactions())),
        on_arrival_(keys.exhausted_on_arrival.reactions_or(keys.exhausted.reactions())),
        instant_send_(keys.instant_send.threshold_or(-1)), whole_write_(keys.whole_write.threshold_or(INT64_MAX)),
        unexpected_(keys.unexpected.is_true()), matched_probes_(keys.matched_probes.is_true()),
        lone_sends_queue_(keys.lone_sends_queue.is_true()),
        instant_alone_(keys.instant_alone.choice_or(InstantCollectives::None)), collective_leak_(keys.collective_leak),
        queued_(static_cast<std::size_t>(context.machine().ranks())) {
    if (keys.send_cap.number())
      sends_.emplace(context,
                     PoolDeclaration{.resource = {"send-requests", "requests", Scope::Rank, keys.send_cap.limit()},
                                     .summary = "cannot get a send request",
                                     .reactions = keys.sends_exhausted.reactions()});
  }

  [[nodiscard]] Interests interests() const override {
    Interests interests{.hooks = {Hook::Create, Hook::Destroy}, .kinds = {Kind::Request}};
    if (matched_probes_) interests.kinds.push_back(Kind::Message);
    if (unexpected_) interests.hooks.insert(interests.hooks.end(), {Hook::Unexpected, Hook::Match});
    if (sends_) interests.hooks.insert(interests.hooks.end(), {Hook::Send, Hook::SendDone});
    if (collective_leak_.is_true()) interests.enter.push_back(Action::Collective);
    if (instant_send_ >= 0 || instant_alone_ != InstantCollectives::None) interests.hooks.push_back(Hook::Pins);
    return interests;
  }

  /// Called only under `collective_leak`: charges the requests that the sends inside a collective never give back.
  void on_enter(const Event& event) override {
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr || on->kind != Kind::Communicator) return;
    if (!on->group->remote.empty())
      return context_.cannot_judge("requests", "what collectives on intercommunicators leak is not modelled");
    if (event.call->timing != Timing::Blocking)
      return context_.cannot_judge("requests", "the leak is known of blocking collectives only");
    collective_steps(event, group_ranks_.of(*on), steps_);
    for (const CollectiveStep& step : steps_) {
      const bool sends = step.type == StepType::Send;
      const bool eager =
          sends && !context_.needs_rendezvous(event.rank, on->group->ranks[index(step.peer)], step.bytes);
      if (eager && step.bytes <= whole_write_) continue;
      if (!pool_.has_room(event.rank, 1)) return refuse(event.rank, reactions_inside(!sends, eager));
      if (!sends) continue;
      pool_.account().charge(event.rank, 1, {origin_of(event), Role::Defect});
      leaked_ = true;
    }
  }

  void on_create(const Object& object) override {
    if (object.kind == Kind::Request && !needs_request(object)) return;
    if (pool_.has_room(object.rank, 1)) {
      pool_.account().charge(object.rank, 1, claim_of(object));
      request_is_charged_[object.id] = 1;
    } else if (is_blocking(object)) {
      refuse(object.rank, reactions_inside(object.direction == Direction::Receive, object.sent_at_once));
    } else {
      refuse(object.rank, nullptr);
    }
  }

  void on_destroy(const Object& object) override {
    if (request_is_charged_.take(object.id) != 0) pool_.account().release(object.rank, 1, claim_of(object));
  }

  [[nodiscard]] bool pins(const Object& holder, const Object& /*held*/) const override {
    return holder.kind != Kind::Request || !is_instant(holder);
  }

  void on_unexpected(const Message& message) override {
    if (!pool_.has_room(message.destination, 1)) return refuse(message.destination, &on_arrival_);
    pool_.account().charge(message.destination, 1, {message.origin, Role::Unexpected});
    ++queued_[index(message.destination)];
    unexpected_is_charged_[message.id] = 1;
  }

  void on_match(const Message& message) override {
    if (unexpected_is_charged_.take(message.id) == 0) return;
    pool_.account().release(message.destination, 1, {message.origin, Role::Unexpected});
    model_invariant(queued_[index(message.destination)] > 0, "a rank counts the unexpected message that is matched");
    --queued_[index(message.destination)];
  }

  void on_send(const Message& message) override {
    if (sends_ && sends_->take(message.source, 1, {message.origin, Role::InFlight})) send_is_charged_[message.id] = 1;
  }

  void on_send_done(const Message& message) override {
    if (sends_ && send_is_charged_.take(message.id) != 0)
      sends_->account().release(message.source, 1, {message.origin, Role::InFlight});
  }

  void add_costs(const Backlog& backlog, std::vector<BacklogCost>& costs) const override {
    if (backlog.place == Backlog::Place::Receiver && unexpected_) costs.push_back({"requests", backlog.messages});
    if (backlog.place == Backlog::Place::Sender)
      costs.push_back({sends_ ? "send-requests" : "requests", backlog.messages});
  }

 private:
  static std::size_t index(Rank rank) { return static_cast<std::size_t>(rank); }
  static Claim claim_of(const Object& request) {
    return {request.origin, request.implicit ? Role::InFlight : Role::Program};
  }
  static bool is_blocking(const Object& request) {
    return request.implicit && request.origin.call->timing == Timing::Blocking &&
           request.origin.call->action != Action::Start;
  }

  /// Whether the operation completes within its call, so that the library returns a shared, built-in request.
  [[nodiscard]] bool is_instant(const Object& request) const {
    if (request.direction == Direction::None)
      return has_one_member(request) && is_instant_with_one_member(*request.origin.call);
    if (instant_send_ < 0) return false;
    if (request.origin.call->timing == Timing::Persistent && !request.implicit) return false;
    if (request.peer == kNoPeer) return true;
    if (lone_sends_queue_ && has_one_member(request)) return false;
    return request.direction == Direction::Send && request.sent_at_once && request.size <= instant_send_;
  }

  [[nodiscard]] bool is_instant_with_one_member(const Call& call) const {
    if (call.action != Action::Collective || call.timing != Timing::Nonblocking) return false;
    switch (call.form) {
      case Form::Barrier: return instant_alone_ != InstantCollectives::None;
      case Form::Broadcast:
      case Form::Reduce:
      case Form::Allreduce:
      case Form::ReduceScatter: return instant_alone_ == InstantCollectives::Reductions;
      default: return false;
    }
  }

  [[nodiscard]] bool needs_request(const Object& request) const {
    if (request.direction == Direction::Send && sends_) return false;
    if (!is_blocking(request)) return !is_instant(request);
    if (request.direction != Direction::Send) return request.direction == Direction::Receive && request.peer != kNoPeer;
    return request.peer != kNoPeer && (!request.sent_at_once || request.size > whole_write_);
  }

  /// The reactions inside a blocking call; null for the general ones.
  [[nodiscard]] const std::vector<Reaction>* reactions_inside(bool receives, bool eager) const {
    if (receives) return &in_receive_;
    return eager ? &in_eager_send_ : nullptr;
  }

  void refuse(Rank rank, const std::vector<Reaction>* reactions) {
    Decision decision = pool_.refusal(rank, 1);
    decision.ranks = {rank};
    decision.fields = {{"queued", std::to_string(queued_[index(rank)])}};
    if (reactions != nullptr) decision.reactions = *reactions;
    if (decision.breach && reactions == &on_arrival_)
      decision.breach->summary = "cannot get a request for a message that arrived before its receive";
    if (decision.breach && leaked_) {
      decision.breach->limit = pool_.account().limit(rank);
      decision.breach->limit->fixed_in = collective_leak_.fixed_in();
      decision.breach->notes.push_back(
          "the library leaks a request for each send inside a collective that needs one (" +
          citation_of(collective_leak_) + ")");
    }
    context_.decide(std::move(decision));
  }

  Context& context_;
  ResourcePool pool_;
  std::optional<ResourcePool> sends_; ///< Where sends have a pool of their own.
  std::vector<Reaction> in_receive_;
  std::vector<Reaction> in_eager_send_;
  std::vector<Reaction> on_arrival_;
  std::int64_t instant_send_;
  std::int64_t whole_write_;
  bool unexpected_;
  bool matched_probes_;
  bool lone_sends_queue_;
  InstantCollectives instant_alone_;
  param::BooleanKey collective_leak_;

  bool leaked_ = false;
  std::vector<std::int64_t> queued_; ///< Each rank's unexpected messages.
  ById<std::uint8_t> request_is_charged_;
  ById<std::uint8_t> unexpected_is_charged_;
  ById<std::uint8_t> send_is_charged_;
  GroupRankCache group_ranks_;
  std::vector<CollectiveStep> steps_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<RequestModel, RequestKeys>(
      "requests", "Sends, receives and early messages take request objects from a pool.", 200)};
}
