// Small messages go at once and wait in the receiver's store; large ones wait for their receive.
#include "models/api/plugin.hpp"
#include "models/common/resource_pool.hpp"

#include <array>
#include <utility>

namespace headroom {
namespace {

constexpr std::int64_t kMostHeader = 65536;

struct EagerKeys : param::KeyTable {
  const param::SizeKey local_limit{this, "local_limit", "The largest eager packet within a node."};
  const param::SizeKey local_header{
      this, "local_header", "The part of that packet that is not data.", {.most = kMostHeader}};
  const param::SizeKey local_ceiling{this, "local_ceiling",
                                     "If a number: larger messages within a node wait whatever `local_limit` says."};
  const param::SizeKey remote_limit{this, "remote_limit", "The largest eager packet between nodes."};
  const param::SizeKey remote_header{
      this, "remote_header", "The part of that packet that is not data.", {.most = kMostHeader}};
  const param::SizeKey self_limit{this, "self_limit", "The largest eager packet from a rank to itself."};
  const param::SizeKey self_header{
      this, "self_header", "The part of that packet that is not data.", {.most = kMostHeader}};
  const param::SizeKey local_at_least{this, "local_at_least",
                                      "If `local_limit` is unknown: messages up to this size are eager."};
  const param::SizeKey remote_at_least{this, "remote_at_least",
                                       "If `remote_limit` is unknown: messages up to this size are eager."};
  const param::SizeKey self_at_least{this, "self_at_least",
                                     "If `self_limit` is unknown: messages up to this size are eager."};
  const param::SizeKey alone_limit{this, "alone_limit",
                                   "The largest eager message in a job of one rank; as `self_limit` if unknown."};
  const param::SizeKey store{this, "store", "A rank's store for early messages; unlimited if it is the heap."};
  const param::SizeKey message_overhead{
      this, "message_overhead", "What each early message takes in the store beyond its data.", {.most = kMostHeader}};
  const param::CountKey queue{this, "queue", "messages", "If a number: how many early messages a rank can queue."};
  const param::ReactionKey store_full{this, "store_full", "An early message does not fit.", {"bytes", "eager_limit"}};
  const param::ReactionKey queue_full{this, "queue_full", "The queue is full."};
};

enum MessagePath : std::uint8_t { kToSelf, kInNode, kBetweenNodes };

Limit payload_limit(const param::SizeKey& packet, const param::SizeKey& header) {
  return packet.is_known() ? packet.limit().less(header.number_or(0)) : packet.limit();
}

class EagerModel final : public Model {
 public:
  EagerModel(const EagerKeys& keys, Context& context)
      : context_(context), machine_(context.machine()), limits_{payload_limit(keys.self_limit, keys.self_header),
                                                                payload_limit(keys.local_limit, keys.local_header),
                                                                payload_limit(keys.remote_limit, keys.remote_header)},
        store_(context, {.resource = {"eager-buffers", "bytes", Scope::Rank, keys.store.limit()},
                         .summary = "has no buffer left for a message that arrived before its receive",
                         .reactions = keys.store_full.reactions()}),
        overhead_(keys.message_overhead.number_or(0)), known_eager_{keys.self_at_least.threshold_or(-1),
                                                                    keys.local_at_least.threshold_or(-1),
                                                                    keys.remote_at_least.threshold_or(-1)} {
    if (const Limit alone = keys.alone_limit.limit(); alone.known && machine_.ranks() == 1) limits_[kToSelf] = alone;
    if (const Limit ceiling = keys.local_ceiling.limit();
        ceiling.value && !limits_[kInNode].exceeded_by(*ceiling.value))
      limits_[kInNode] = ceiling;
    if (const Limit queue = keys.queue.limit(); queue.value)
      queue_.emplace(context,
                     PoolDeclaration{.resource = {"unexpected-messages", "messages", Scope::Rank, queue},
                                     .summary = "has no queue entry left for a message that arrived before its receive",
                                     .reactions = keys.queue_full.reactions()});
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
    const MessagePath path = path_of(message.source, message.destination);
    if (message.bytes >= 0 && message.bytes <= known_eager_.at(path)) return;
    if (limits_.at(path).known || message.rendezvous || std::exchange(reported_unknown_.at(path), true)) return;
    constexpr std::array kPaths{"from a rank to itself", "within a node", "between nodes"};
    context_.cannot_judge("eager-buffers", std::string("the eager limit ") + kPaths.at(path) + " is unknown");
  }

  void on_unexpected(const Message& message) override {
    const Claim claim{message.origin, Role::Unexpected};
    if (queue_ && !queue_->take(message.destination, 1, claim)) return;
    const std::int64_t bytes = stored_bytes(message);
    const bool fits = store_.has_room(message.destination, bytes);
    charges_[message.id] = fits ? ReceiverCharge::QueueEntryAndBytes : ReceiverCharge::QueueEntry;
    if (!fits) return refuse(message);
    if (bytes != 0) store_.account().charge(message.destination, bytes, claim);
  }

  void on_match(const Message& message) override {
    if (!message.unexpected) return;
    const ReceiverCharge held = charges_.take(message.id);
    const Claim claim{message.origin, Role::Unexpected};
    if (queue_ && held != ReceiverCharge::Nothing) queue_->account().release(message.destination, 1, claim);
    if (held == ReceiverCharge::QueueEntryAndBytes && stored_bytes(message) != 0)
      store_.account().release(message.destination, stored_bytes(message), claim);
  }

  void add_costs(const Backlog& backlog, std::vector<BacklogCost>& costs) const override {
    if (backlog.place != Backlog::Place::Receiver) return;
    if (queue_) costs.push_back({"unexpected-messages", backlog.messages});
    costs.push_back({"eager-buffers", backlog.bytes + backlog.messages * overhead_});
  }

 private:
  /// What an unexpected message holds on its receiver.
  enum class ReceiverCharge : std::uint8_t { Nothing, QueueEntry, QueueEntryAndBytes };

  [[nodiscard]] MessagePath path_of(Rank source, Rank destination) const {
    if (source == destination) return kToSelf;
    return machine_.same_node(source, destination) ? kInNode : kBetweenNodes;
  }

  [[nodiscard]] std::int64_t stored_bytes(const Message& message) const {
    return overhead_ + (message.rendezvous || message.bytes < 0 ? 0 : message.bytes);
  }

  void refuse(const Message& message) {
    Decision decision = store_.refusal(message.destination, stored_bytes(message));
    const std::optional<std::int64_t> limit = limits_.at(path_of(message.source, message.destination)).value;
    decision.ranks = {message.destination};
    decision.fields = {{"bytes", std::to_string(message.bytes)},
                       {"eager_limit", limit ? std::to_string(*limit) : "none"}};
    context_.decide(std::move(decision));
  }

  Context& context_;
  const Machine& machine_;
  std::array<Limit, 3> limits_; ///< By MessagePath.
  ResourcePool store_;
  std::optional<ResourcePool> queue_;
  std::int64_t overhead_;
  std::array<std::int64_t, 3> known_eager_; ///< Where a limit is unknown: the largest size that is known to be eager.
  std::array<bool, 3> reported_unknown_{};
  ById<ReceiverCharge> charges_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<EagerModel, EagerKeys>(
      "eager", "Small messages go at once and wait in the receiver's store; large ones wait for their receive.", 300)};
}
