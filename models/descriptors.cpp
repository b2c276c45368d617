// Open files and the sockets of a TCP transport take file descriptors.
#include "models/api/plugin.hpp"
#include "models/common/peer_tracker.hpp"
#include "models/common/resource_pool.hpp"

#include <utility>

namespace headroom {
namespace {

constexpr std::int64_t kMostEach = 64;

/// The peers that a rank reaches through a socket.
enum class SocketPeers : std::uint8_t { None, Remote, All };

struct DescriptorKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "descriptors", "The limit of a process, as `ulimit -n` shows it."};
  const param::CountKey reserved{
      this, "reserved", "descriptors", "What a process has open after MPI_Init.", {.most = INT32_MAX}};
  const param::CountKey per_file{
      this, "per_file", "descriptors", "For an open file; 1 if unknown.", {.most = kMostEach}};
  const param::CountKey per_shared_pointer{
      this, "per_shared_pointer", "descriptors", "For the first use of its shared pointer.", {.most = kMostEach}};
  const param::BooleanKey close_leaks{this, "close_leaks",
                                      "A defect: closing a file does not give its descriptors back."};
  const param::ChoiceKey<SocketPeers> sockets{
      this,
      "sockets",
      {{"none", SocketPeers::None}, {"remote", SocketPeers::Remote}, {"all", SocketPeers::All}},
      "The peers that cost a socket from the first message on."};
  const param::CountKey per_peer{
      this, "per_peer", "descriptors", "The sockets for each of them; 1 if unknown.", {.most = kMostEach}};
  const param::CountKey connect_all_up_to{this, "connect_all_up_to", "ranks",
                                          "Jobs up to this size open all their sockets in MPI_Init."};
  const param::ReactionKey exhausted{this, "exhausted", "A file gets no descriptor."};
  const param::ReactionKey no_socket{this, "no_socket", "A socket gets none."};
};

class DescriptorModel final : public Model {
 public:
  DescriptorModel(const DescriptorKeys& keys, Context& context)
      : context_(context), machine_(context.machine()),
        pool_(context, {.resource = {"file-descriptors", "descriptors", Scope::Rank,
                                     keys.cap.limit().less(keys.reserved.number_or(0))},
                        .summary = "cannot get a file descriptor",
                        .reactions = keys.exhausted.reactions()}),
        no_socket_(keys.no_socket.reactions()), per_file_(keys.per_file.number_or(1)),
        per_shared_pointer_(keys.per_shared_pointer.number_or(0)), per_peer_(keys.per_peer.number_or(1)),
        close_leaks_(keys.close_leaks.is_true()), all_sockets_(keys.sockets.choice() == SocketPeers::All),
        has_sockets_(all_sockets_ || (keys.sockets.choice() == SocketPeers::Remote && machine_.nodes.size() > 1)),
        connect_at_start_(machine_.ranks() <= keys.connect_all_up_to.threshold_or(0)), peers_(context) {}

  [[nodiscard]] Interests interests() const override {
    Interests interests{.enter = {Action::FileAccess}, .hooks = {Hook::Create, Hook::Destroy}, .kinds = {Kind::File}};
    if (!has_sockets_) return interests;
    if (connect_at_start_) interests.enter.push_back(Action::Init);
    PeerTracker::add_interests(interests);
    return interests;
  }

  void on_create(const Object& object) override {
    if (object.kind != Kind::File) return;
    pool_.hold(object, per_file_);
    used_shared_pointer_[object.id] = 0;
  }

  void on_destroy(const Object& object) override {
    if (object.kind == Kind::File) close_leaks_ ? pool_.leak(object) : pool_.drop(object);
  }

  void on_send(const Message& message) override {
    if (connect_at_start_) return connect_all_once(message.source, message.origin);
    connect(message.source, message.destination, message.origin);
  }

  void on_enter(const Event& event) override {
    if (event.call->action != Action::FileAccess) {
      if (connect_at_start_) return connect_all_once(event.rank, origin_of(event));
      for (const Rank peer : peers_.peers_in(event))
        if (!connect(event.rank, peer, origin_of(event))) return;
    } else if (const Object* file = context_.object(event.rank, event.on);
               file != nullptr && event.call->form == Form::SharedPointer &&
               std::exchange(used_shared_pointer_[file->id], 1) == 0) {
      pool_.hold(*file, per_shared_pointer_);
    }
  }

 private:
  /// In one charge, or a wide job would take the square of its ranks. A trace may lack MPI_Init.
  void connect_all_once(Rank rank, const Origin& origin) {
    if (ranks_on_node_.empty()) {
      has_connected_all_.resize(machine_.node_of.size());
      ranks_on_node_ = machine_.ranks_by_node();
    }
    if (std::exchange(has_connected_all_[static_cast<std::size_t>(rank)], 1) != 0) return;
    const std::int64_t peers =
        machine_.ranks() - (all_sockets_ ? 1 : ranks_on_node_[static_cast<std::size_t>(machine_.node(rank))]);
    std::int64_t opened = pool_.has_room(rank, peers * per_peer_)
                              ? peers
                              : pool_.room(rank).value_or(0) / std::max<std::int64_t>(per_peer_, 1);
    pool_.account().charge(rank, opened * per_peer_, {origin, Role::Kept});
    if (opened == peers) return;
    Rank peer = 0;
    while (!needs_socket(rank, peer) || opened-- > 0) ++peer;
    refuse_socket(rank, peer);
  }

  [[nodiscard]] bool needs_socket(Rank rank, Rank peer) const {
    return rank != peer && (all_sockets_ || !machine_.same_node(rank, peer));
  }

  bool connect(Rank a, Rank b, const Origin& origin) { return open_socket(a, b, origin) && open_socket(b, a, origin); }

  bool open_socket(Rank rank, Rank peer, const Origin& origin) {
    if (!needs_socket(rank, peer) || peers_.is_connected(rank, peer)) return true;
    if (!pool_.has_room(rank, per_peer_)) {
      refuse_socket(rank, peer);
      return false;
    }
    peers_.connect(rank, peer);
    pool_.account().charge(rank, per_peer_, {origin, Role::Kept});
    return true;
  }

  void refuse_socket(Rank rank, Rank peer) {
    Decision decision = pool_.refusal(rank, per_peer_);
    decision.ranks = {rank};
    decision.reactions = no_socket_;
    if (decision.breach) decision.breach->summary = "cannot open a socket to rank " + std::to_string(peer);
    context_.decide(std::move(decision));
  }

  Context& context_;
  const Machine& machine_;
  ResourcePool pool_;
  std::vector<Reaction> no_socket_;
  std::int64_t per_file_;
  std::int64_t per_shared_pointer_;
  std::int64_t per_peer_;
  bool close_leaks_;
  bool all_sockets_;
  bool has_sockets_;
  bool connect_at_start_;
  PeerTracker peers_;
  std::vector<int> ranks_on_node_;
  std::vector<std::uint8_t> has_connected_all_;
  ById<std::uint8_t> used_shared_pointer_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<DescriptorModel, DescriptorKeys>(
      "file-descriptors", "Open files and the sockets of a TCP transport take file descriptors.", 520)};
}
