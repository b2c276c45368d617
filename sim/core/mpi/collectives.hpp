// Brings the members of a collective call together, says when each may leave it, and makes what a constructor makes.
#pragma once

#include "collective_op.hpp"
#include "notifications.hpp"

#include <map>
#include <optional>
#include <tuple>

namespace headroom {

class Messaging;
class Ordering;

/// Two members entered different collectives.
struct CollectiveMismatch {
  Rank rank;
  Origin origin;
  Rank other_rank;
  Origin other_origin;
  bool roots_differ;
};

/// A block that would have gone at once under a higher eager limit.
struct HeldSend {
  Origin origin;
  Rank destination = 0;
  std::int64_t bytes = 0;
};

class Collectives {
 public:
  /// Early messages count only in a call that is so many ahead of the slowest member. A lesser lead is in most
  /// programs, and takes too little to matter.
  static constexpr std::uint64_t kUncountedCalls = 16;

  Collectives(const Machine& machine, const ModelSet& models, Ownership& objects, Messaging& messaging,
              Activities& activities, Notifications& notifications, const std::unique_ptr<Ordering>& order);

  /// `on` is the communicator, window or file.
  CollectiveMember enter(const Event& event, ObjectRecord& on) { return enter(event, on, on); }
  /// Calls are matched in the order in which they are entered on `series`. A persistent request is a series of its
  /// own, since ranks may start theirs in any order.
  CollectiveMember enter(const Event& event, ObjectRecord& on, ObjectRecord& series);
  /// Matches a new persistent collective with the Nth one that each other member makes on that communicator.
  void prepare(ObjectRecord& request);

  [[nodiscard]] bool may_leave(const CollectiveMember& participant) const;
  /// For a member that may not leave: the ranks that it waits for, up to `most`.
  [[nodiscard]] std::vector<Rank> awaited_by(const CollectiveMember& participant, std::size_t most) const;
  /// For a member that may not leave: a block of its own that the eager limit holds back.
  [[nodiscard]] std::optional<HeldSend> held_send_of(const CollectiveMember& participant) const;

  /// During `on_collective`: the members of that collective.
  [[nodiscard]] std::vector<Rank> closing_ranks() const;
  /// During `on_collective`: what the constructor makes for this rank only seems to work.
  void mark_bad(Rank rank);
  [[nodiscard]] bool has_made_bad_handles() const { return has_made_bad_handles_; }
  [[nodiscard]] const std::optional<CollectiveMismatch>& mismatch() const { return mismatch_; }
  /// From now on nobody waits because of an eager limit.
  void release_held();
  [[nodiscard]] bool has_ever_held() const { return has_ever_held_; }

 private:
  using Entries = std::vector<CollectiveOp::Entry*>;
  using GroupKey = std::tuple<std::uint64_t, std::int32_t, std::vector<std::int64_t>>; ///< Serial, tag and group.
  using LeadersKey = std::tuple<Rank, Rank, std::int32_t>; ///< Local leader, remote leader and tag.

  CollectiveMember join_series(ObjectRecord& series);
  CollectiveMember join_group(const Event& event, const ObjectRecord& on);
  bool agrees(const CollectiveOp& operation, const Event& event);
  void wake_present(const CollectiveOp& operation);
  void join_sides(const CollectiveOpPtr& side);
  void close(CollectiveOp& operation, CollectiveOp* other_side);
  void tell_models(const Entries& entries, std::size_t first_side);

  // In collective_waits.cpp.
  void begin_waiting(CollectiveOp& operation, int member, const CommContext& series);
  void begin_algorithm(CollectiveOp& operation, int member, const CommContext& series);
  void note_eager_limit(CollectiveOp& operation, int member);
  void wake_dependents(const CollectiveOp& operation, int member, std::size_t former_prefix);
  [[nodiscard]] bool is_awaited(const CollectiveOp& operation, const CollectiveOp::AwaitedNeighbor& neighbor) const;
  [[nodiscard]] CollectiveOp::Needs awaited_members(const CollectiveOp& operation, int member) const;
  static std::pair<int, const AlgorithmRun::Step*> last_waiting_step(const CollectiveOp& operation, int member);

  // In early_blocks.cpp.
  static bool counts_early_blocks(const CollectiveOp& operation, const CommContext& series);
  void add_early_block(CollectiveOp& operation, int sender, int receiver, std::int64_t bytes);
  void send_blocks_directly(CollectiveOp& operation, int member);
  void take_early_blocks(CollectiveOp& operation, int member);

  // In constructors.cpp.
  std::vector<ObjectRecord*> construct(const Entries& entries, std::size_t first_side);
  void publish(const Entries& entries, const std::vector<ObjectRecord*>& made);
  CommContextPtr new_context(std::vector<Rank> ranks, std::vector<Rank> remote);
  static void enrol(ObjectRecord& record, const CommContextPtr& context, int member);

  const Machine& machine_;
  const ModelSet& models_;
  Ownership& objects_;
  Messaging& messaging_;
  Activities& activities_;
  Notifications& notifications_;
  const std::unique_ptr<Ordering>& order_;
  Algorithm algorithm_;                                 ///< The latest, kept for its storage.
  std::map<GroupKey, CollectiveOpPtr> open_groups_;     ///< Of MPI_Comm_create_group.
  std::map<LeadersKey, CollectiveOpPtr> waiting_sides_; ///< Of MPI_Intercomm_create.
  /// By the communicator's serial and the number of the persistent collective: its series, and how many have made it.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<CommContextPtr, std::size_t>> preparing_;
  std::optional<CollectiveMismatch> mismatch_;
  std::uint64_t serials_ = 0;
  Entries closing_;
  std::vector<Rank> bad_;
  bool has_made_bad_handles_ = false;
  bool released_ = false;
  bool has_ever_held_ = false;
};

} // namespace headroom
