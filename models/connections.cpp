// Each connected peer on another node costs memory, and queue pairs of the network card.
#include "models/api/plugin.hpp"
#include "models/common/common_keys.hpp"
#include "models/common/peer_tracker.hpp"
#include "models/common/resource_pool.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <set>
#include <sstream>
#include <utility>

namespace headroom {
namespace {

constexpr param::KeyRange kByteRange{.most = std::int64_t{1} << 36};

enum class Opening : std::uint8_t { AtInit, AtInitIfForced, FirstMessage };

struct ConnectionKeys : param::KeyTable {
  const param::ChoiceKey<Opening> opened{
      this,
      "opened",
      {{"at-init", Opening::AtInit},
       {"at-init-if-forced", Opening::AtInitIfForced},
       {"first-message", Opening::FirstMessage}},
      "When a peer is connected; at its first message if unknown. A job is forced if it is wider than "
      "`connected_up_to` and has to connect all the same."};
  const param::CountKey connected_up_to{this, "connected_up_to", "ranks",
                                        "If a number: wider jobs take a transport that needs no connections."};
  const param::CountKey forced_above{this, "forced_above", "ranks",
                                     "If a number: a job is forced from here on, however `connected_up_to` is raised."};
  const param::TextKey transports{
      this, "transports", "Those that may be used, with commas between them; after a leading `^`, those that may not."};
  const param::TextKey scalable{this, "scalable",
                                "The names of transports that need no connections, with blanks between them."};
  const param::TextKey connected{this, "connected", "The names of those that do."};
  const param::CountKey queue_pairs_per_peer{
      this, "queue_pairs_per_peer", "queue pairs", "What a connection takes.", {.most = 64}};
  const param::CountKey queue_pairs{this, "queue_pairs", "queue pairs", "The most that one network card may have."};
  const param::CountKey at_least{
      this, "at_least", "queue pairs",
      "As many as are known to work. More are unjudged in a forced job, or if the most is unknown."};
  const param::ReactionKey no_queue_pair{this, "no_queue_pair", "The card has none left."};
  const param::SizeKey bytes_per_peer{this, "bytes_per_peer",
                                      "The memory of a connection. It counts where that has a cap.", kByteRange};
  const param::SizeKey bytes_per_rank{this, "bytes_per_rank", "The network's buffers in each process, likewise.",
                                      kByteRange};
};

std::set<std::string> names_in(std::string text) {
  for (char& letter : text)
    letter = letter == ',' || letter == '^' || letter == '\\'
                 ? ' '
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::istringstream words(text);
  std::set<std::string> names;
  for (std::string word; words >> word;) names.insert(word);
  return names;
}

/// Whether the list of transports leaves one of these. Denying a name denies its variants too, as `ud` does `ud_x`.
bool leaves_one_of(const param::TextKey& transports, const param::TextKey& kind) {
  const std::string list = transports.text().value_or("all");
  const std::set<std::string> named = names_in(list);
  const std::set<std::string> candidates = names_in(kind.text().value_or(""));
  if (!list.starts_with('^'))
    return named.contains("all") ||
           std::ranges::any_of(candidates, [&](const std::string& name) { return named.contains(name); });
  const auto is_family = [&](const std::string& name) {
    return std::ranges::any_of(candidates, [&](const std::string& other) { return other.starts_with(name + '_'); });
  };
  bool any_left = false;
  for (const std::string& name : candidates) {
    const std::string family = name.substr(0, name.find('_'));
    if (family == name && !is_family(name) && named.contains(name)) return false; // It stands for all, as `ib` does.
    any_left = any_left || (family != name && !named.contains(name) && !named.contains(family));
  }
  return any_left;
}

class ConnectionModel final : public Model {
 public:
  ConnectionModel(const ConnectionKeys& keys, Context& context)
      : context_(context), machine_(context.machine()), peers_(context), no_queue_pair_(keys.no_queue_pair.reactions()),
        bytes_per_rank_(keys.bytes_per_rank.number_or(0)) {
    if (machine_.nodes.size() == 1) return;
    const bool is_wide = machine_.ranks() > keys.connected_up_to.number_or(INT64_MAX);
    const bool connects = (!is_wide || !leaves_one_of(keys.transports, keys.scalable)) &&
                          (!keys.connected.is_known() || leaves_one_of(keys.transports, keys.connected));
    is_forced_ = connects && (is_wide || machine_.ranks() > keys.forced_above.number_or(INT64_MAX));
    forcing_knob_ = is_wide ? keys.transports.knob() : keys.connected_up_to.knob();
    assumes_all_ = is_forced_ && keys.opened.choice() == Opening::AtInitIfForced;
    opens_at_init_ = assumes_all_ || keys.opened.choice() == Opening::AtInit;
    if (assumes_all_) opening_evidence_ = citation_of(keys.opened);
    if (connects) {
      queue_pairs_per_peer_ = keys.queue_pairs_per_peer.number_or(0);
      bytes_per_peer_ = keys.bytes_per_peer.number_or(0);
    }
    Resource pairs =
        with_lower_bound({"queue-pairs", "queue pairs", Scope::Nic, keys.queue_pairs.limit()}, keys.at_least.limit());
    if (is_forced_ && pairs.limit.provenance != Provenance::User) pairs.limit.at_least = keys.at_least.number_or(0);
    if (queue_pairs_per_peer_ > 0) queue_pairs_ = &context.ledger().open(std::move(pairs));
    const bool is_capped =
        std::ranges::any_of(machine_.nodes, [](const Node& node) { return node.memory.value.has_value(); });
    if (is_capped && bytes_per_peer_ + bytes_per_rank_ > 0) memory_ = context.ledger().find("node-memory");
  }

  [[nodiscard]] Interests interests() const override {
    if (queue_pairs_ == nullptr && memory_ == nullptr) return {};
    Interests interests{.enter = {Action::Init}};
    if (!opens_at_init_ && queue_pairs_per_peer_ + bytes_per_peer_ > 0) PeerTracker::add_interests(interests);
    return interests;
  }

  void on_send(const Message& message) override { connect(message.source, message.destination, message.origin); }

  void on_enter(const Event& event) override {
    if (event.call->action == Action::Init) return start_up(event);
    for (const Rank peer : peers_.peers_in(event))
      if (!connect(event.rank, peer, origin_of(event))) return;
  }

 private:
  void start_up(const Event& event) {
    if (!take_memory(event.rank, bytes_per_rank_, origin_of(event)) || !opens_at_init_) return;
    if (ranks_on_node_.empty()) ranks_on_node_ = machine_.ranks_by_node();
    open(event.rank, machine_.ranks() - ranks_on_node_[static_cast<std::size_t>(machine_.node(event.rank))],
         origin_of(event));
  }

  bool connect(Rank rank, Rank peer, const Origin& origin) {
    if (machine_.same_node(rank, peer) || peers_.is_connected(rank, peer)) return true;
    if (!open(rank, 1, origin) || !open(peer, 1, origin)) return false;
    peers_.connect(rank, peer);
    peers_.connect(peer, rank);
    return true;
  }

  bool open(Rank rank, std::int64_t peers, const Origin& origin) {
    return take_queue_pairs(rank, peers * queue_pairs_per_peer_, origin) &&
           take_memory(rank, peers * bytes_per_peer_, origin);
  }

  bool take_queue_pairs(Rank rank, std::int64_t amount, const Origin& origin) {
    if (queue_pairs_ == nullptr) return true;
    const int nic = machine_.nic(rank);
    if (!queue_pairs_->fits(nic, amount)) {
      refuse(rank, no_queue_pair_,
             {.account = queue_pairs_,
              .owner = nic,
              .requested = amount,
              .summary = "cannot get a queue pair for a peer"});
      return false;
    }
    queue_pairs_->charge(nic, amount, {origin, Role::Kept});
    return true;
  }

  bool take_memory(Rank rank, std::int64_t bytes, const Origin& origin) {
    if (memory_ == nullptr || bytes == 0) return true;
    const int node = machine_.node(rank);
    if (memory_->fits(node, bytes)) {
      memory_->charge(node, bytes, {origin, Role::Kept});
      return true;
    }
    refuse(rank, {{.effect = Effect::Kill, .signal = SIGKILL}},
           {.account = memory_,
            .owner = node,
            .requested = bytes,
            .summary = "runs the node out of memory with the network's buffers"});
    return false;
  }

  void refuse(Rank rank, std::vector<Reaction> reactions, Breach breach) {
    breach.remedy = is_forced_ && !forcing_knob_.empty()
                        ? "leave " + forcing_knob_ + " unset, so that a job of this size needs no connections"
                        : "run fewer ranks on each node, or let each rank talk to fewer peers";
    if (assumes_all_) {
      breach.certainty = Certainty::Conditional;
      breach.notes = {"this assumes that every peer is connected at the start (" + opening_evidence_ + ")"};
    }
    context_.decide({.ranks = {rank}, .reactions = std::move(reactions), .breach = std::move(breach)});
  }

  Context& context_;
  const Machine& machine_;
  PeerTracker peers_;
  std::string forcing_knob_;
  std::string opening_evidence_;
  std::vector<Reaction> no_queue_pair_;
  std::int64_t bytes_per_rank_;
  std::int64_t bytes_per_peer_ = 0;
  std::int64_t queue_pairs_per_peer_ = 0;
  bool is_forced_ = false;
  bool assumes_all_ = false;
  bool opens_at_init_ = false;
  Account* queue_pairs_ = nullptr;
  Account* memory_ = nullptr;
  std::vector<int> ranks_on_node_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<ConnectionModel, ConnectionKeys>(
      "connections", "Each connected peer on another node costs memory, and queue pairs of the network card.", 910)};
}
