// Brings the members of a collective call together, and makes what a constructor makes.
#pragma once

#include "messaging.hpp"

#include <map>
#include <tuple>

namespace headroom {

/// One collective call, over all its members.
struct CollectiveOp {
  struct Entry {
    Rank rank = 0;
    bool present = false;
    bool held = false; ///< Only the profile's eager limit keeps this member from leaving.
    StoredEvent event{};
    CallRef call{};
    Object on{};
    Membership membership{};
  };

  std::vector<Entry> entries;
  std::size_t first_side = 0;
  std::size_t entered = 0;
  std::size_t prefix = 0; ///< The members before this one have all entered.
  int first = -1;         ///< The member that came first.
  Rank root = kNoPeer;
  bool done = false;
};

/// Two members entered different collectives.
struct Mismatch {
  Rank rank;
  Origin origin;
  Rank other_rank;
  Origin other_origin;
  bool roots_differ;
};

class Collectives {
 public:
  Collectives(const Machine& machine, const ModelSet& models, Ownership& objects, Activities& activities,
              Notifications& notifications);

  /// `on` is the communicator, window or file.
  CollectiveMember enter(const Event& event, ObjectRecord& on) { return enter(event, on, on); }
  /// `series` counts the turns. A persistent request has its own, since ranks may start theirs in any order.
  CollectiveMember enter(const Event& event, ObjectRecord& on, ObjectRecord& series);
  /// Seats a new persistent collective with those that the other members make in the same place of their order.
  void prepare(ObjectRecord& request);
  [[nodiscard]] bool may_leave(const CollectiveMember& participant) const;
  /// The members whose absence keeps this one waiting, up to `most`.
  [[nodiscard]] std::vector<Rank> awaited_by(const CollectiveMember& participant, std::size_t most) const;

  /// The members of the collective that the models are hearing of.
  [[nodiscard]] std::vector<Rank> closing_ranks() const;
  /// What the closing constructor makes for this rank only seems to work.
  void mark_bad(Rank rank);
  [[nodiscard]] const std::optional<Mismatch>& mismatch() const { return mismatch_; }
  /// From now on nobody waits because of an eager limit.
  void release_held() { released_ = true; }

 private:
  using GroupKey = std::tuple<std::uint64_t, std::int32_t, std::vector<std::int64_t>>;
  using BridgeKey = std::tuple<Rank, Rank, std::int32_t>;

  CollectiveMember join_team(ObjectRecord& on);
  CollectiveMember join_group(const Event& event, const ObjectRecord& on);
  bool agrees(const CollectiveOp& operation, const Event& event);
  [[nodiscard]] bool is_held(const CollectiveOp& operation, int member) const;
  void bridge(const std::shared_ptr<CollectiveOp>& side);
  void close(CollectiveOp& operation, CollectiveOp* other_side);
  std::vector<ObjectRecord*> construct(const std::vector<CollectiveOp::Entry*>& entries, std::size_t first_side);
  void wake(const CollectiveOp& operation);
  CommContextPtr new_team(std::vector<Rank> ranks, std::vector<Rank> remote);
  static void membership(ObjectRecord& record, const CommContextPtr& context, int member);

  const Machine& machine_;
  const ModelSet& models_;
  Ownership& objects_;
  Activities& activities_;
  Notifications& notifications_;
  std::map<GroupKey, std::shared_ptr<CollectiveOp>> groups_;
  std::map<BridgeKey, std::shared_ptr<CollectiveOp>> bridges_;
  /// By the communicator's serial and the place in its order: the context, and how many have joined it.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<CommContextPtr, std::size_t>> preparing_;
  std::optional<Mismatch> mismatch_;
  std::uint64_t serials_ = 0;
  std::vector<CollectiveOp::Entry*> closing_;
  std::vector<Rank> bad_;
  bool released_ = false;
};

} // namespace headroom
