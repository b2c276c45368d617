// A model is one mechanism of real libraries. It is deterministic, and knows no vendor, SimGrid, MPI or I/O.
#pragma once

#include "algorithm.hpp"
#include "backlog.hpp"
#include "decision.hpp"
#include "flow_limit.hpp"
#include "objects.hpp"
#include "views.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headroom {

struct Node {
  std::string name{};
  Limit memory{};        ///< From the platform or the command line; known and without a value if neither caps it.
  Limit shared_memory{}; ///< The size of its shared-memory file system, likewise.
};

inline constexpr int kMostNics = 64; ///< Of a node.

/// Where the ranks run.
struct Machine {
  std::vector<Node> nodes;
  std::vector<int> node_of; ///< By rank.
  /// The ranks of a node are dealt out to its network cards in turn. Since version 2 of the interface.
  int nics_per_node = 1;

  [[nodiscard]] int ranks() const { return static_cast<int>(node_of.size()); }
  [[nodiscard]] int node(Rank rank) const { return node_of[static_cast<std::size_t>(rank)]; }
  [[nodiscard]] bool same_node(Rank a, Rank b) const { return node(a) == node(b); }
  /// How many ranks each node has. Since version 2 of the interface.
  [[nodiscard]] std::vector<int> ranks_by_node() const {
    std::vector<int> counts(nodes.size());
    for (const int each : node_of) ++counts[static_cast<std::size_t>(each)];
    return counts;
  }

  [[nodiscard]] int nic(Rank rank) const { return node(rank) * nics_per_node + rank % nics_per_node; }
  /// How many supplies a resource of this scope has, and which of them a rank draws on.
  [[nodiscard]] int owners(Scope scope) const {
    return scope == Scope::Rank ? ranks() : static_cast<int>(nodes.size()) * (scope == Scope::Nic ? nics_per_node : 1);
  }
  [[nodiscard]] int owner(Scope scope, Rank rank) const {
    return scope == Scope::Rank ? rank : scope == Scope::Nic ? nic(rank) : node(rank);
  }
};

/// A model's view of the run under one profile.
class Context {
 public:
  virtual ~Context() = default;

  [[nodiscard]] virtual const Machine& machine() const = 0;
  [[nodiscard]] virtual Ledger& ledger() = 0;

  /// The object behind a handle of an event, or null.
  [[nodiscard]] virtual const Object* object(Rank rank, Handle handle) const = 0;
  /// The objects that `holder` keeps alive.
  [[nodiscard]] virtual std::vector<const Object*> pinned_by(const Object& holder) const = 0;
  /// Whether such a message would wait for its receive: for the messages inside collectives.
  [[nodiscard]] virtual bool needs_rendezvous(Rank source, Rank destination, std::int64_t bytes) const = 0;

  /// Unless the effect is Allow or Truncate, the call that it applies to has no effect: what it
  /// made is destroyed again, and a message that it began is withdrawn.
  virtual void decide(Decision decision) = 0;
  /// The verdict cannot cover this resource, although it may have a limit.
  virtual void cannot_judge(std::string_view resource, std::string_view why) = 0;

  /// How many of a rank's threads are inside MPI calls at present. Since version 2 of the interface.
  [[nodiscard]] virtual int threads_in_calls(Rank rank) const = 0;
};

enum class Hook : std::uint8_t {
  Collective,
  Create,
  Destroy,
  Pins,
  EagerLimit,
  Send,
  Unexpected,
  Match,
  SendDone,
  Synchronizes,
  Algorithm,
  SendQueue,
  Progress,
  FlowLimit,
  Post,
  UnknownEagerLimit,
};
inline constexpr unsigned kHookCount = static_cast<unsigned>(Hook::UnknownEagerLimit) + 1;

/// A send that returns only once its buffer is free again.
inline bool is_blocking_send(const Call& call) {
  return call.sends() && call.timing == Timing::Blocking && call.form != Form::Buffered;
}

/// What a model wants to hear of. It is called for nothing else.
struct Interests {
  std::vector<Action> enter{};
  std::vector<Action> complete{};
  std::vector<Hook> hooks{};
  std::vector<Kind> kinds{}; ///< The objects that Create and Destroy matter for; empty for all.
};

/// Within one call the order is:
///   any call      on_enter, ..., on_complete
///   a send        on_send, on_create of its request, on_match or on_unexpected; on_send_done then or at the match
///   a receive     on_match if its message is there already, on_create of its request; else on_match later
///   a constructor on_collective, then on_create of each new object
/// Every on_create has its on_destroy and every on_send its on_send_done, even if a model refused the call.
/// Profiles with equal values share one model until it decides something, so a setting's reactions, evidence and
/// provenance (other than being the user's) may shape only decisions and limits.
class Model {
 public:
  virtual ~Model() = default;

  [[nodiscard]] virtual Interests interests() const = 0;

  virtual void on_enter(const Event& /*event*/) {}
  virtual void on_complete(const Event& /*event*/) {}
  virtual void on_collective(const Collective& /*collective*/) {}

  virtual void on_create(const Object& /*object*/) {}
  /// The program has let go of it, and nothing pins it. An object of a refused constructor comes here too.
  virtual void on_destroy(const Object& /*object*/) {}
  /// Whether `holder` keeps `held` alive, as the standard has it unless some model says no.
  [[nodiscard]] virtual bool pins(const Object& /*holder*/, const Object& /*held*/) const { return true; }

  virtual void on_send(const Message& /*message*/) {}
  virtual void on_unexpected(const Message& /*message*/) {}
  /// A receive has matched it, or it was withdrawn after `on_unexpected`.
  virtual void on_match(const Message& /*message*/) {}
  /// The data has left the sender: at once for an eager message, at the match for a rendezvous.
  virtual void on_send_done(const Message& /*message*/) {}

  /// The largest message that goes without waiting for its receive. The lowest known answer applies.
  [[nodiscard]] virtual const Limit* eager_limit(Rank /*source*/, Rank /*destination*/) const { return nullptr; }
  /// The bytes of shared windows that a node can still touch before this model objects. Pages are
  /// reported one by one, with the touching line, only near that point.
  [[nodiscard]] virtual std::optional<std::int64_t> touch_allowance(int /*node*/) const { return std::nullopt; }
  /// What MPI_TAG_UB and MPI_BSEND_OVERHEAD are for the program.
  [[nodiscard]] virtual std::optional<std::int64_t> constant(std::string_view /*name*/) const { return std::nullopt; }

  /// Whether the library waits for other ranks in a call that has the trait MayNotWait; nothing if that is unknown.
  /// `on` is its communicator, window or file. The call waits unless every model that names the hook says no.
  [[nodiscard]] virtual std::optional<bool> synchronizes(const Event& /*event*/, const Object& /*on*/) const {
    return false;
  }
  /// For a collective call on an intracommunicator, other than a neighborhood collective. `member` is the caller's rank
  /// in it, and `algorithm` comes in as unknown. The first model that knows applies.
  virtual void choose_algorithm(const Event& /*event*/, const Object& /*on*/, int /*member*/,
                                Algorithm& /*algorithm*/) const {}
  /// The room for eager messages of this size; nothing if that is unknown. A send that finds none finishes only when
  /// its receiver next makes progress.
  [[nodiscard]] virtual std::optional<SendQueue> send_queue(Rank /*source*/, Rank /*destination*/,
                                                            std::int64_t /*bytes*/) const {
    return std::nullopt;
  }
  /// The rank is leaving a call that waits or polls. Raised only once it has made a one-sided call or begun a
  /// nonblocking collective.
  virtual void on_progress(Rank /*rank*/) {}
  /// Adds what the backlog would take of this model's resources. Asked after the run, of every model.
  virtual void add_costs(const Backlog& /*backlog*/, std::vector<BacklogCost>& /*costs*/) const {}

  /// The network's bound at a bottleneck, or null. It must be the same throughout the run. The lowest answer applies.
  [[nodiscard]] virtual const FlowLimit* flow_limit(Bottleneck /*bottleneck*/) const { return nullptr; }
  /// A receive that a message from another node can match is posted. It `waits` unless that message is there already.
  virtual void on_post(const Object& /*receive*/, bool /*waits*/) {}
  /// One that waited has been matched or withdrawn.
  virtual void on_post_done(const Object& /*receive*/) {}
  /// Where `is_blocking_send` holds, this takes the place of the model's `eager_limit` unless it is null.
  [[nodiscard]] virtual const Limit* blocking_eager_limit() const { return nullptr; }
  /// Which unknown eager limit the run has met, if any. It is unjudged unless the program needs no buffering at all.
  [[nodiscard]] virtual std::string unknown_eager_limit() const { return {}; }
};

/// A model's declaration. Profile checks, `headroom profiles` and the reference follow from it.
struct ModelType {
  std::string_view name; ///< Its table in a profile, and the MODEL of `--set MODEL.KEY=VALUE`.
  std::string_view summary;
  int order = 1000; ///< Models are made and called in ascending order.
  std::vector<Parameter> parameters{};
  std::unique_ptr<Model> (*make)(const Settings& settings, Context& context) = nullptr;
};

template <class M> std::unique_ptr<Model> make_model(const Settings& settings, Context& context) {
  return std::make_unique<M>(settings, context);
}

} // namespace headroom
