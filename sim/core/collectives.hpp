// Brings the members of a collective call together, and makes what a constructor makes.
#pragma once

#include "messaging.hpp"

#include <map>
#include <tuple>

namespace headroom {

/// One collective call, over all its members.
struct Gathering {
  struct Entry {
    Rank rank = 0;
    bool present = false;
    bool held = false; ///< Only the profile's eager limit keeps this member from leaving.
    StoredEvent event{};
    CallRef call{};
    Object on{};
    Seat seat{};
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
              Signals& signals);

  /// `on` is the communicator, window or file.
  Attendance enter(const Event& event, Record& on) { return enter(event, on, on); }
  /// `series` counts the turns. A persistent request has its own, since ranks may start theirs in any order.
  Attendance enter(const Event& event, Record& on, Record& series);
  /// Seats a new persistent collective with those that the other members make in the same place of their order.
  void prepare(Record& request);
  [[nodiscard]] bool may_leave(const Attendance& attendance) const;
  /// The members whose absence keeps this one waiting, up to `most`.
  [[nodiscard]] std::vector<Rank> awaited_by(const Attendance& attendance, std::size_t most) const;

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

  Attendance join_team(Record& on);
  Attendance join_group(const Event& event, const Record& on);
  bool agrees(const Gathering& gathering, const Event& event);
  [[nodiscard]] bool is_held(const Gathering& gathering, int member) const;
  void bridge(const std::shared_ptr<Gathering>& side);
  void close(Gathering& gathering, Gathering* other_side);
  std::vector<Record*> construct(const std::vector<Gathering::Entry*>& entries, std::size_t first_side);
  void wake(const Gathering& gathering);
  TeamPtr new_team(std::vector<Rank> ranks, std::vector<Rank> remote);
  static void seat(Record& record, const TeamPtr& team, int member);

  const Machine& machine_;
  const ModelSet& models_;
  Ownership& objects_;
  Activities& activities_;
  Signals& signals_;
  std::map<GroupKey, std::shared_ptr<Gathering>> groups_;
  std::map<BridgeKey, std::shared_ptr<Gathering>> bridges_;
  /// By the communicator's serial and the place in its order: the team, and how many have joined it.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<TeamPtr, std::size_t>> preparing_;
  std::optional<Mismatch> mismatch_;
  std::uint64_t serials_ = 0;
  std::vector<Gathering::Entry*> closing_;
  std::vector<Rank> bad_;
  bool released_ = false;
};

} // namespace headroom
