// Open files and the sockets of a TCP transport take file descriptors.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"
#include "models/common/trees.hpp"

#include <algorithm>

namespace headroom {
namespace {

constexpr std::int64_t kMostEach = 64;

class Descriptors final : public Model {
 public:
  Descriptors(const Settings& settings, Context& context)
      : context_(context), machine_(context.machine()),
        pool_(context, {.resource = {"file-descriptors", "descriptors", Scope::Rank,
                                     settings.limit("cap").less(cost(settings, "reserved"))},
                        .summary = "cannot get a file descriptor",
                        .reactions = settings.reactions("exhausted")}),
        no_socket_(settings.reactions("no_socket")), per_file_(settings.get<std::int64_t>("per_file").value_or(1)),
        per_pointer_(cost(settings, "per_shared_pointer")), leaks_(is_on(settings, "close_leaks")),
        all_sockets_(settings.get<std::string>("sockets") == "all"),
        has_sockets_(all_sockets_ || (settings.get<std::string>("sockets") == "remote" && machine_.nodes.size() > 1)),
        connect_at_start_(machine_.ranks() <= threshold(settings, "connect_all_up_to", 0)),
        peers_(has_sockets_ ? static_cast<std::size_t>(machine_.ranks()) : 0) {}

  [[nodiscard]] Interests interests() const override {
    Interests interests{.enter = {Action::FileAccess}, .hooks = {Hook::Create, Hook::Destroy}, .kinds = {Kind::File}};
    if (!has_sockets_) return interests;
    interests.enter.insert(interests.enter.end(), {Action::Init, Action::Collective, Action::OneSided});
    interests.hooks.push_back(Hook::Send);
    return interests;
  }

  void on_create(const Object& object) override {
    if (object.kind != Kind::File) return;
    pool_.hold(object, per_file_);
    has_pointer_[object.id] = 0;
  }

  void on_destroy(const Object& object) override {
    if (object.kind == Kind::File) leaks_ ? pool_.leak(object) : pool_.drop(object);
  }

  void on_send(const Message& message) override { connect(message.source, message.destination, message.origin); }

  void on_enter(const Event& event) override {
    if (event.call->action == Action::Init) return connect_all(event);
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr || on->group == nullptr) return;
    const std::vector<Rank>& ranks = on->group->ranks;
    if (event.call->action == Action::FileAccess) {
      if (event.call->form == Form::SharedPointer && std::exchange(has_pointer_[on->id], 1) == 0)
        pool_.hold(*on, per_pointer_);
    } else if (event.call->action == Action::OneSided) {
      const auto target = static_cast<std::size_t>(std::max(event.send.peer, event.receive.peer));
      if (target < ranks.size()) connect(event.rank, ranks[target], origin_of(event));
    } else if (on->group->remote.empty()) {
      steps_of(event, seats_.of(*on), steps_);
      for (const Step& step : steps_)
        if (!connect(event.rank, ranks[static_cast<std::size_t>(step.peer)], origin_of(event))) return;
    }
  }

 private:
  void connect_all(const Event& event) {
    for (Rank peer = 0; connect_at_start_ && peer < machine_.ranks(); ++peer)
      if (!open_socket(event.rank, peer, origin_of(event))) return;
  }

  bool connect(Rank a, Rank b, const Origin& origin) { return open_socket(a, b, origin) && open_socket(b, a, origin); }

  bool open_socket(Rank rank, Rank peer, const Origin& origin) {
    if (rank == peer || (!all_sockets_ && machine_.same_node(rank, peer))) return true;
    std::vector<bool>& peers = peers_[static_cast<std::size_t>(rank)];
    if (peers.empty()) peers.resize(peers_.size());
    if (peers[static_cast<std::size_t>(peer)]) return true;
    if (!pool_.has_room(rank, 1)) {
      Decision decision = pool_.refusal(rank, 1);
      decision.ranks = {rank};
      decision.reactions = no_socket_;
      if (decision.breach) decision.breach->summary = "cannot open a socket to rank " + std::to_string(peer);
      context_.decide(std::move(decision));
      return false;
    }
    peers[static_cast<std::size_t>(peer)] = true;
    pool_.account().charge(rank, 1, {origin, Role::Kept});
    return true;
  }

  Context& context_;
  const Machine& machine_;
  Pool pool_;
  std::vector<Reaction> no_socket_;
  std::int64_t per_file_;
  std::int64_t per_pointer_;
  bool leaks_;
  bool all_sockets_;
  bool has_sockets_;
  bool connect_at_start_;
  std::vector<std::vector<bool>> peers_;
  ById<std::uint8_t> has_pointer_;
  Seats seats_;
  std::vector<Step> steps_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "file-descriptors",
      .summary = "Open files and the sockets of a TCP transport take file descriptors.",
      .order = 520,
      .parameters = {count("cap", "descriptors", "The limit of a process, as `ulimit -n` shows it."),
                     count("reserved", "descriptors", "What a process has open after MPI_Init.", INT32_MAX),
                     count("per_file", "descriptors", "For an open file; 1 if unknown.", kMostEach),
                     count("per_shared_pointer", "descriptors", "For the first use of its shared pointer.", kMostEach),
                     flag("close_leaks", "A defect: closing a file does not give its descriptors back."),
                     choice("sockets", {"none", "remote", "all"},
                            "The peers that cost a socket from the first message on."),
                     count("connect_all_up_to", "ranks", "Jobs up to this size open all their sockets in MPI_Init."),
                     reaction("exhausted", "A file gets no descriptor."), reaction("no_socket", "A socket gets none.")},
      .make = make_model<Descriptors>,
  }};
}
