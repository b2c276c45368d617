// The pool of request objects: those that the program sees, and those that the library takes for itself.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"
#include "models/common/trees.hpp"

namespace headroom {
namespace {

class Requests final : public Model {
 public:
  Requests(const Settings& settings, Context& context)
      : context_(context), pool_(context, {.resource = {"requests", "requests", Scope::Rank, settings.limit("cap")},
                                           .summary = "cannot get a request",
                                           .reactions = settings.reactions("exhausted"),
                                           .at_least = settings.limit("at_least"),
                                           .notes = fitted_notes(settings, {"whole_write"})}),
        in_receive_(reactions_or(settings, "exhausted_in_receive", "exhausted")),
        in_eager_send_(reactions_or(settings, "exhausted_in_eager_send", "exhausted")),
        on_arrival_(reactions_or(settings, "exhausted_on_arrival", "exhausted")),
        instant_send_(threshold(settings, "instant_send", -1)),
        whole_write_(threshold(settings, "whole_write", INT64_MAX)), unexpected_(is_on(settings, "unexpected")),
        lone_sends_queue_(is_on(settings, "lone_sends_queue")),
        instant_alone_(settings.get<std::string>("instant_alone").value_or("none")),
        sends_apart_(settings.limit("send_cap").value.has_value()), leak_(settings["collective_leak"]),
        leaks_(is_on(settings, "collective_leak")), queued_(static_cast<std::size_t>(context.machine().ranks())) {
    if (sends_apart_)
      sends_.emplace(context,
                     Pool::Terms{.resource = {"send-requests", "requests", Scope::Rank, settings.limit("send_cap")},
                                 .summary = "cannot get a send request",
                                 .reactions = settings.reactions("sends_exhausted")});
  }

  [[nodiscard]] Interests interests() const override {
    Interests interests{.hooks = {Hook::Create, Hook::Destroy}, .kinds = {Kind::Request}};
    if (unexpected_) interests.hooks.insert(interests.hooks.end(), {Hook::Unexpected, Hook::Match});
    if (sends_apart_) interests.hooks.insert(interests.hooks.end(), {Hook::Send, Hook::SendDone});
    if (leaks_) interests.enter.push_back(Action::Collective);
    if (instant_send_ >= 0 || instant_alone_ != "none") interests.hooks.push_back(Hook::Pins);
    return interests;
  }

  /// Books what a collective leaks.
  void on_enter(const Event& event) override {
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr || on->kind != Kind::Communicator) return;
    if (!on->group->remote.empty())
      return context_.cannot_judge("requests", "what collectives on intercommunicators leak is not modelled");
    if (event.call->timing != Timing::Blocking)
      return context_.cannot_judge("requests", "the leak is known of blocking collectives only");
    steps_of(event, seats_.of(*on), steps_);
    for (const Step& step : steps_) {
      const bool sends = step.type == Step::Type::Send;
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
    if (object.kind != Kind::Request || !takes_one(object)) return;
    if (pool_.has_room(object.rank, 1)) {
      pool_.account().charge(object.rank, 1, claim_of(object));
      charged_[object.id] = 1;
    } else if (is_blocking(object)) {
      refuse(object.rank, reactions_inside(object.direction == Direction::Receive, object.sent_at_once));
    } else {
      refuse(object.rank, nullptr);
    }
  }

  void on_destroy(const Object& object) override {
    if (charged_.take(object.id) != 0) pool_.account().release(object.rank, 1, claim_of(object));
  }

  [[nodiscard]] bool pins(const Object& holder, const Object& /*held*/) const override {
    return holder.kind != Kind::Request || !is_instant(holder);
  }

  void on_unexpected(const Message& message) override {
    if (!pool_.has_room(message.destination, 1)) return refuse(message.destination, &on_arrival_);
    pool_.account().charge(message.destination, 1, {message.origin, Role::Unexpected});
    ++queued_[index(message.destination)];
    waiting_[message.id] = 1;
  }

  void on_match(const Message& message) override {
    if (waiting_.take(message.id) == 0) return;
    pool_.account().release(message.destination, 1, {message.origin, Role::Unexpected});
    --queued_[index(message.destination)];
  }

  void on_send(const Message& message) override {
    if (sends_ && sends_->take(message.source, 1, {message.origin, Role::InFlight})) sending_[message.id] = 1;
  }

  void on_send_done(const Message& message) override {
    if (sends_ && sending_.take(message.id) != 0)
      sends_->account().release(message.source, 1, {message.origin, Role::InFlight});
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

  /// Complete within its call, so the library answers with a shared, built-in request.
  [[nodiscard]] bool is_instant(const Object& request) const {
    if (request.direction == Direction::None) return is_alone(request) && has_nothing_to_do(*request.origin.call);
    if (instant_send_ < 0) return false;
    if (request.origin.call->timing == Timing::Persistent && !request.implicit) return false;
    if (request.peer == kNoPeer) return true;
    if (lone_sends_queue_ && is_alone(request)) return false;
    return request.direction == Direction::Send && request.sent_at_once && request.size <= instant_send_;
  }

  [[nodiscard]] bool has_nothing_to_do(const Call& lone_call) const {
    if (lone_call.action != Action::Collective || lone_call.timing != Timing::Nonblocking) return false;
    switch (lone_call.form) {
      case Form::Barrier: return instant_alone_ != "none";
      case Form::Broadcast:
      case Form::Reduce:
      case Form::Allreduce:
      case Form::ReduceScatter: return instant_alone_ == "reductions";
      default: return false;
    }
  }

  [[nodiscard]] bool takes_one(const Object& request) const {
    if (request.direction == Direction::Send && sends_apart_) return false;
    if (!is_blocking(request)) return !is_instant(request);
    if (request.direction != Direction::Send) return request.direction == Direction::Receive && request.peer != kNoPeer;
    return request.peer != kNoPeer && (!request.sent_at_once || request.size > whole_write_);
  }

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
      decision.breach->limit->fixed_in = leak_.fixed_in;
      decision.breach->notes.push_back(
          "the library leaks a request for each send inside a collective that needs one (" +
          std::string(name_of(leak_.provenance)) + ": " + leak_.evidence + ")");
    }
    context_.decide(std::move(decision));
  }

  Context& context_;
  Pool pool_;
  std::optional<Pool> sends_;
  std::vector<Reaction> in_receive_;
  std::vector<Reaction> in_eager_send_;
  std::vector<Reaction> on_arrival_;
  std::int64_t instant_send_;
  std::int64_t whole_write_;
  bool unexpected_;
  bool lone_sends_queue_;
  std::string instant_alone_;
  bool sends_apart_;
  Setting leak_;
  bool leaks_;

  bool leaked_ = false;
  std::vector<std::int64_t> queued_;
  ById<std::uint8_t> charged_;
  ById<std::uint8_t> waiting_;
  ById<std::uint8_t> sending_;
  Seats seats_;
  std::vector<Step> steps_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "requests",
      .summary = "Sends, receives and early messages take request objects from a pool.",
      .order = 200,
      .parameters =
          {count("cap", "requests", "The requests of one process."), at_least("requests"),
           count("send_cap", "requests", "If a number: sends have a pool of their own, held until the data has left."),
           size("instant_send", "The largest eager nonblocking send that takes no request; if unknown, all take one."),
           flag("lone_sends_queue", "On a communicator of one rank, even such a send takes one."),
           choice("instant_alone", {"none", "barrier", "reductions"},
                  "The nonblocking collectives that take none on a communicator of one rank. The last includes "
                  "barrier and broadcast."),
           size("whole_write", "The largest blocking eager send that takes no request; if unknown, none takes one."),
           flag("unexpected", "A message that arrives before its receive takes a request on the receiver."),
           flag("collective_leak", "A defect: a send inside a collective never gives its request back."),
           reaction("exhausted", "The pool is empty. It stands in for the next three where they are unknown.",
                    {"queued"}),
           reaction("exhausted_in_receive", "It is empty in a blocking receive.", {"queued"}),
           reaction("exhausted_in_eager_send", "It is empty in a blocking eager send.", {"queued"}),
           reaction("exhausted_on_arrival", "It is empty when an early message arrives.", {"queued"}),
           reaction("sends_exhausted", "The pool of `send_cap` is empty.")},
      .make = make_model<Requests>,
  }};
}
