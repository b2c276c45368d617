#include "script.hpp"

#include "fit.hpp"
#include "sim/core/judging/judge.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>
#include <unordered_map>

namespace headroom::replay {
namespace {

constexpr std::size_t kBytesAtOnce = 8 << 10;
constexpr std::uint64_t kTags = 1 << 29; // As many again serve the messages inside collectives.
constexpr const char* kTypes = "6 6";    // SimGrid's number for MPI_BYTE, on both sides.

/// SimGrid's actions know one communicator, so each message gets a tag of its own.
struct TaggedMessage {
  Rank source = kNoPeer; ///< Of a receive, once it has matched.
  Rank destination = kNoPeer;
  std::uint64_t tag = 0;
  std::int64_t bytes = 0;
};
using Shared = std::shared_ptr<TaggedMessage>;

std::string sizes_of(const Event& event, const Transfer& side, int ranks) {
  std::string text;
  for (std::size_t i = 0; std::cmp_less(i, ranks); ++i)
    text += fmt::format("{} ", (side.blocks > 0 ? event.counts(side)[i] : side.count) * side.element_size);
  return text;
}

std::string action_on_world(const Event& event, int ranks) {
  const std::int64_t sent = event.send.bytes();
  const std::int64_t received = event.receive.bytes();
  const bool varies = event.call->has(Call::Trait::CountPerPeer);
  const Rank root = event.send.peer;
  const auto all = [&](const Transfer& side) { return sizes_of(event, side, ranks); };
  switch (event.call->form) {
    case Form::Broadcast: return fmt::format("bcast {} {} 6", sent, root);
    case Form::Reduce: return fmt::format("reduce {} 0 {} 6", sent, root);
    case Form::Allreduce: return fmt::format("allreduce {} 0 6", sent);
    case Form::Scan: return fmt::format("scan {} 0 6", sent);
    case Form::ReduceScatter: return fmt::format("reducescatter {}0 6", all(event.receive));
    case Form::Gather:
      return varies ? fmt::format("gatherv {} {}{} {}", sent, all(event.receive), root, kTypes)
                    : fmt::format("gather {0} {0} {1} {2}", sent, root, kTypes);
    case Form::Scatter:
      return varies ? fmt::format("scatterv {}{} {} {}", all(event.send), received, root, kTypes)
                    : fmt::format("scatter {0} {0} {1} {2}", received, root, kTypes);
    case Form::Allgather:
      return varies ? fmt::format("allgatherv {} {}{}", sent, all(event.receive), kTypes)
                    : fmt::format("allgather {0} {0} {1}", received, kTypes);
    case Form::Alltoall:
      return varies
                 ? fmt::format("alltoallv {} {}{} {}{}", sent, all(event.send.blocks > 0 ? event.send : event.receive),
                               received, all(event.receive), kTypes)
                 : fmt::format("alltoall {0} {0} {1}", received, kTypes);
    default: return "barrier";
  }
}

class Scripts {
 public:
  Scripts(const Machine& machine, std::filesystem::path folder)
      : folder_(std::move(folder)), judge_(
                                        no_models_, machine, [](SiteId) { return Site{}; }, false),
        ranks_(machine.node_of.size()) {
    for (Rank rank = 0; rank < machine.ranks(); ++rank) add(rank, "init");
  }

  void add(const Event& event, const trace::Work& before) {
    if (before.flops > 0) add(event.rank, fmt::format("compute {}", before.flops));
    if (before.seconds > 0) add(event.rank, fmt::format("sleep {}", before.seconds));
    computes_ = computes_ || before.flops > 0 || before.seconds > 0;
    check_fit(event, judge_.state());
    judge_.process(event);
    if (event.phase == Phase::Enter) enter(event);
    if (event.phase == Phase::Complete) complete(event);
    judge_.state().notifications.clear();
    write(event.rank, false);
  }

  std::vector<std::string> finish() {
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
      add(rank, "finalize");
      write(rank, true);
    }
    if (!computes_) notes_.insert("the simulated time is that of communication alone: the trace has no computation");
    return {notes_.begin(), notes_.end()};
  }

 private:
  struct Line {
    std::string action;
    Shared transit{};
  };
  struct RankState {
    std::deque<Line> lines; ///< From the first receive that has not matched.
    std::string text;
    std::map<std::int64_t, std::vector<Shared>> awaited; ///< By request, or by thread as a negative number.
  };

  RankState& state_of(Rank rank) { return ranks_[static_cast<std::size_t>(rank)]; }
  void add(Rank rank, std::string action, Shared transit = {}) {
    state_of(rank).lines.push_back({std::move(action), std::move(transit)});
  }

  void enter(const Event& event) {
    const Notifications& notifications = judge_.state().notifications;
    std::deque<Shared> receives;
    std::deque<Shared> sends;
    for (const std::uint64_t place : notifications.posted)
      add(event.rank, "irecv", receives.emplace_back(posted_[place] = std::make_shared<TaggedMessage>()));
    for (const auto& [message, sequence] : notifications.sent) {
      const TaggedMessage transit{sequence != 0 ? message.source : kNoPeer, message.destination, sequence % kTags,
                                  message.bytes};
      add(event.rank, "isend", sends.emplace_back(std::make_shared<TaggedMessage>(transit)));
      if (sequence != 0) sent_[sequence] = transit;
    }
    for (const Notifications::Match& match : notifications.matches)
      if (const auto receive = posted_.extract(match.receive))
        *receive.mapped() = sent_.extract(match.message).mapped();
    // A receive from MPI_PROC_NULL never matches, and must not hold up the lines after it.
    if (event.call->action != Action::Start && event.call->action != Action::MatchedReceive &&
        event.receive.peer == kNoPeer)
      for (const std::uint64_t place : notifications.posted) posted_.extract(place).mapped()->destination = event.rank;
    note_awaited(event, sends, receives);

    const Action action = event.call->action;
    const ObjectRecord* on = judge_.state().objects.find(event.rank, event.on);
    if (action == Action::Collective && on != nullptr) add_collective(event, *on);
    if (action == Action::OneSided || action == Action::FileAccess)
      notes_.insert("the simulated time leaves out one-sided calls and files");
  }

  void note_awaited(const Event& event, std::deque<Shared>& sends, std::deque<Shared>& receives) {
    auto& awaited = state_of(event.rank).awaited;
    for (const std::int64_t handle : event.call->action == Action::Start ? view::requests(event) : view::List{}) {
      const ObjectRecord* request = judge_.state().objects.find(event.rank, static_cast<Handle>(handle));
      auto& started = request != nullptr && request->direction == Direction::Send ? sends : receives;
      if (request == nullptr || request->direction == Direction::None || started.empty()) continue;
      awaited[handle] = {started.front()};
      started.pop_front();
    }
    if (event.call->form == Form::Buffered) sends.clear();
    if (event.request == kNoHandle && sends.empty() && receives.empty()) return;
    auto& own = awaited[event.request != kNoHandle ? std::int64_t{event.request} : -1 - event.thread];
    own.assign(sends.begin(), sends.end());
    own.insert(own.end(), receives.begin(), receives.end());
  }

  void complete(const Event& event) {
    const auto await = [&](std::int64_t key) {
      if (const auto found = state_of(event.rank).awaited.extract(key))
        for (const Shared& transit : found.mapped()) add(event.rank, "wait", transit);
    };
    await(-1 - event.thread);
    for (const view::EndedRequest ended : view::EndedRequest::of(event)) await(ended.request);
  }

  void add_collective(const Event& event, const ObjectRecord& on) {
    const std::vector<Rank>& ranks = on.group->ranks;
    if (event.call->timing != Timing::Blocking || !on.group->remote.empty() || event.call->form == Form::Neighbor) {
      notes_.insert("the simulated time leaves out nonblocking, neighbourhood and intercommunicator collectives");
    } else if (ranks.size() == ranks_.size() && (event.on == kWorld || std::ranges::is_sorted(ranks))) {
      add(event.rank, action_on_world(event, static_cast<int>(ranks.size())));
    } else if (ranks.size() > 1) {
      notes_.insert("a collective on a part of the ranks is timed as log2(ranks) exchanges, each of one rank's share");
      add_exchanges(event, on);
    }
  }

  void add_exchanges(const Event& event, const ObjectRecord& on) {
    const std::vector<Rank>& ranks = on.group->ranks;
    const auto me = static_cast<std::size_t>(on.membership.member);
    const Transfer& share = event.call->form == Form::Scatter ? event.receive : event.send;
    const std::uint64_t tag = kTags + on.serial % kTags;
    for (std::size_t step = 1; step < ranks.size(); step *= 2) {
      const Rank to = ranks[(me + step) % ranks.size()];
      const Rank from = ranks[(me + ranks.size() - step) % ranks.size()];
      add(event.rank,
          fmt::format("isend {} {} {} 6", to, tag, share.bytes() / std::max<std::int64_t>(share.blocks, 1)));
      add(event.rank, fmt::format("recv {} {} -1 6", from, tag));
      add(event.rank, fmt::format("wait {} {} {}", event.rank, to, tag));
    }
  }

  void write(Rank rank, bool all) {
    RankState& state = state_of(rank);
    for (; !state.lines.empty(); state.lines.pop_front()) {
      const auto& [action, transit] = state.lines.front();
      if (transit && transit->destination == kNoPeer && !all) break;
      if (transit && transit->source == kNoPeer) continue;
      state.text += fmt::format("{} {}", rank, action);
      if (action == "wait")
        state.text += fmt::format(" {} {} {}", transit->source, transit->destination, transit->tag);
      else if (transit)
        state.text += fmt::format(" {} {} {} 6", action == "isend" ? transit->destination : transit->source,
                                  transit->tag, transit->bytes);
      state.text += '\n';
    }
    if (state.text.size() < kBytesAtOnce && !all) return;
    std::ofstream file(script_of(folder_, rank), std::ios::app);
    if (!(file << std::exchange(state.text, {})).flush())
      throw trace::Error(fmt::format("cannot write SimGrid's actions into '{}'", folder_.string()));
  }

  const Profile no_models_{};
  std::filesystem::path folder_;
  Judge judge_;
  std::vector<RankState> ranks_;
  std::unordered_map<std::uint64_t, Shared> posted_;
  std::unordered_map<std::uint64_t, TaggedMessage> sent_;
  std::set<std::string> notes_;
  bool computes_ = false;
};

} // namespace

std::vector<std::string> write_scripts(trace::Sequence& events, const std::filesystem::path& folder) {
  Scripts scripts(events.contents().machine, folder);
  while (const Event* event = events.next()) scripts.add(*event, events.work());
  return scripts.finish();
}

} // namespace headroom::replay
