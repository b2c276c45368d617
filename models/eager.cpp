// Small messages go at once and wait in the receiver's store; large ones wait for their receive.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

#include <array>

namespace headroom {
namespace {

constexpr std::int64_t kMostHeader = 65536;

enum Path : std::uint8_t { kToSelf, kInNode, kBetweenNodes };

Limit payload_limit(const Settings& settings, const std::string& path) {
  const Limit limit = settings.limit(path + "_limit");
  return limit.known ? limit.less(cost(settings, path + "_header")) : limit;
}

class Eager final : public Model {
 public:
  Eager(const Settings& settings, Context& context)
      : context_(context),
        machine_(context.machine()), limits_{payload_limit(settings, "self"), payload_limit(settings, "local"),
                                             payload_limit(settings, "remote")},
        store_(context, {.resource = {"eager-buffers", "bytes", Scope::Rank, settings.limit("store")},
                         .summary = "has no buffer left for a message that arrived before its receive",
                         .reactions = settings.reactions("store_full")}),
        overhead_(cost(settings, "message_overhead")), known_eager_{threshold(settings, "self_at_least", -1),
                                                                    threshold(settings, "local_at_least", -1),
                                                                    threshold(settings, "remote_at_least", -1)} {
    if (const Limit alone = settings.limit("alone_limit"); alone.known && machine_.ranks() == 1)
      limits_[kToSelf] = alone;
    if (const Limit direct = settings.limit("local_ceiling");
        direct.value && !limits_[kInNode].exceeded_by(*direct.value))
      limits_[kInNode] = direct;
    if (const Limit queue = settings.limit("queue"); queue.value)
      queue_.emplace(context,
                     Pool::Terms{.resource = {"unexpected-messages", "messages", Scope::Rank, queue},
                                 .summary = "has no queue entry left for a message that arrived before its receive",
                                 .reactions = settings.reactions("queue_full")});
  }

  [[nodiscard]] Interests interests() const override {
    Interests interests{.hooks = {Hook::EagerLimit, Hook::Unexpected, Hook::Match}};
    if (!limits_[kToSelf].known || !limits_[kInNode].known || !limits_[kBetweenNodes].known)
      interests.hooks.push_back(Hook::Send);
    return interests;
  }

  [[nodiscard]] const Limit* eager_limit(Rank source, Rank destination) const override {
    const Limit& limit = limits_.at(path_of(source, destination));
    return limit.known ? &limit : nullptr;
  }

  void on_send(const Message& message) override {
    const Path path = path_of(message.source, message.destination);
    if (message.bytes >= 0 && message.bytes <= known_eager_.at(path)) return;
    if (limits_.at(path).known || message.rendezvous || std::exchange(said_unknown_.at(path), true)) return;
    constexpr std::array kPaths{"from a rank to itself", "within a node", "between nodes"};
    context_.cannot_judge("eager-buffers", std::string("the eager limit ") + kPaths.at(path) + " is unknown");
  }

  void on_unexpected(const Message& message) override {
    const Claim claim{message.origin, Role::Unexpected};
    if (queue_ && !queue_->take(message.destination, 1, claim)) return;
    const std::int64_t bytes = bytes_of(message);
    const bool fits = store_.has_room(message.destination, bytes);
    held_[message.id] = fits ? Held::Stored : Held::Queued;
    if (!fits) return refuse(message);
    if (bytes != 0) store_.account().charge(message.destination, bytes, claim);
  }

  void on_match(const Message& message) override {
    if (!message.unexpected) return;
    const Held held = held_.take(message.id);
    const Claim claim{message.origin, Role::Unexpected};
    if (queue_ && held != Held::Nothing) queue_->account().release(message.destination, 1, claim);
    if (held == Held::Stored && bytes_of(message) != 0)
      store_.account().release(message.destination, bytes_of(message), claim);
  }

 private:
  enum class Held : std::uint8_t { Nothing, Queued, Stored };

  [[nodiscard]] Path path_of(Rank source, Rank destination) const {
    if (source == destination) return kToSelf;
    return machine_.same_node(source, destination) ? kInNode : kBetweenNodes;
  }

  [[nodiscard]] std::int64_t bytes_of(const Message& message) const {
    return overhead_ + (message.rendezvous || message.bytes < 0 ? 0 : message.bytes);
  }

  void refuse(const Message& message) {
    Decision decision = store_.refusal(message.destination, bytes_of(message));
    const std::optional<std::int64_t> limit = limits_.at(path_of(message.source, message.destination)).value;
    decision.ranks = {message.destination};
    decision.fields = {{"bytes", std::to_string(message.bytes)},
                       {"eager_limit", limit ? std::to_string(*limit) : "none"}};
    context_.decide(std::move(decision));
  }

  Context& context_;
  const Machine& machine_;
  std::array<Limit, 3> limits_;
  Pool store_;
  std::optional<Pool> queue_;
  std::int64_t overhead_;
  std::array<std::int64_t, 3> known_eager_;
  std::array<bool, 3> said_unknown_{};
  ById<Held> held_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "eager",
      .summary = "Small messages go at once and wait in the receiver's store; large ones wait for their receive.",
      .order = 300,
      .parameters =
          {size("local_limit", "The largest eager packet within a node."),
           size("local_header", "The part of that packet that is not data.", kMostHeader),
           size("local_ceiling", "If a number: larger messages within a node wait whatever `local_limit` says."),
           size("remote_limit", "The largest eager packet between nodes."),
           size("remote_header", "The part of that packet that is not data.", kMostHeader),
           size("self_limit", "The largest eager packet from a rank to itself."),
           size("self_header", "The part of that packet that is not data.", kMostHeader),
           size("local_at_least", "If `local_limit` is unknown: messages up to this size are eager."),
           size("remote_at_least", "The same for `remote_limit`."), size("self_at_least", "The same for `self_limit`."),
           size("alone_limit", "The largest eager message in a job of one rank; as `self_limit` if unknown."),
           size("store", "A rank's store for early messages; unlimited if it is the heap."),
           size("message_overhead", "What each early message takes in the store beyond its data.", kMostHeader),
           count("queue", "messages", "If a number: how many early messages a rank can queue."),
           reaction("store_full", "An early message does not fit.", {"bytes", "eager_limit"}),
           reaction("queue_full", "The queue is full.")},
      .make = make_model<Eager>,
  }};
}
