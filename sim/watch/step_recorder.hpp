// The states that one profile's models went through, call by call.
#pragma once

#include "sim/core/judging/judge.hpp"
#include "sim/core/mpi/message_tracker.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <set>

namespace headroom::watch {

/// The use of one resource by one rank, node or NIC.
struct ResourceSnapshot {
  const ResourceAccount* account = nullptr;
  int owner = 0;
  std::int64_t in_use = 0;
  std::optional<std::int64_t> limit{};
  std::vector<std::pair<Claim, std::int64_t>> holders{};
};

enum class RankStatus : std::uint8_t { Returned, Inside, Waits, Failed };

struct RankSnapshot {
  RankStatus status = RankStatus::Returned;
  Origin call{}; ///< The call that the rank is in, or else its last.
  Wait wait{};
  std::vector<ResourceSnapshot> resources{};
  std::shared_ptr<const std::string> slots{};
};

/// The part of a shared window that is on one node.
struct SegmentSnapshot {
  Origin origin{};
  std::int64_t size = 0;
  std::int64_t touched = 0;
};

struct NodeSnapshot {
  std::vector<ResourceSnapshot> resources{}; ///< The node's, then those of the shown ranks' NICs in it.
  std::vector<SegmentSnapshot> segments{};   ///< Only the newest are listed.
  std::size_t all_segments = 0;
};

/// The state after a call, and after every return that came before the next call.
struct StepSnapshot {
  std::int64_t number = 0; ///< Over the shown ranks, from 1.
  Rank rank = 0;
  Origin call{};
  std::vector<RankSnapshot> ranks{};
  std::vector<NodeSnapshot> nodes{};
  std::vector<Message> received{};
  std::vector<Message> in_flight{}; ///< Only the oldest are listed.
  std::size_t all_in_flight = 0;
  /// Of a rank that fails and is not among the shown ones, with its node if that is not shown either.
  std::optional<Rank> failing_rank{};
  std::optional<RankSnapshot> other_rank{};
  std::optional<NodeSnapshot> other_node{};
};

/// Records a snapshot for each call. Of a long run it keeps consecutive calls from `from` on, those before a failure
/// and at the end, and evenly spaced ones between.
class StepRecorder {
 public:
  static constexpr std::int64_t kConsecutiveSteps = 1000;
  static constexpr std::int64_t kMostSlots = 2048;

  /// `ranks` are ascending, and all in the job.
  StepRecorder(Judge& judge, std::vector<Rank> ranks, std::int64_t from);

  /// Also keeps the calls around the place where `other` stops, so that the two can be compared there.
  void compare_with(const StepRecorder& other) { other_ = &other; }

  [[nodiscard]] const Judge& judge() const { return judge_; }
  [[nodiscard]] const std::vector<int>& nodes() const { return nodes_; }
  /// The first call that a model refused, which a program may survive, or else the last of all.
  [[nodiscard]] std::int64_t failed_at() const { return refused_at_ > 0 ? refused_at_ : calls_.load(); }
  [[nodiscard]] std::int64_t calls() const { return calls_; }
  /// Call it after the run. Gives the snapshots that are kept, in the order of their numbers.
  [[nodiscard]] std::vector<const StepSnapshot*> snapshots();

 private:
  void on_event(const Event& event);
  void follow_segments(const Event& event);
  void take(StepSnapshot& snapshot, const Event& event);
  void add_failing_rank(StepSnapshot& snapshot);
  [[nodiscard]] RankSnapshot state_of(Rank rank) const;
  [[nodiscard]] NodeSnapshot node_state(int node);
  void add_resources(Scope scope, int whole, std::vector<ResourceSnapshot>& resources) const;
  void trim_latest_to(std::int64_t count);
  void keep_or_drop(StepSnapshot snapshot);
  [[nodiscard]] bool shows(Rank rank) const { return std::ranges::binary_search(ranks_, rank); }

  /// Building a map of ids is slow, so each rank's is kept until its use changes.
  struct CachedIdBitmap {
    std::int64_t in_use = -1;
    std::shared_ptr<const std::string> text{};
  };

  const Judge& judge_;
  std::vector<Rank> ranks_;
  std::vector<int> nodes_;            ///< Of the shown ranks.
  std::map<int, std::set<int>> nics_; ///< Of the shown ranks, by node.
  std::int64_t from_;
  const StepRecorder* other_ = nullptr;
  MessageTracker messages_;
  std::map<int, std::map<std::uint64_t, SegmentSnapshot>> segments_; ///< By node, and by the window's serial.
  std::vector<CachedIdBitmap> slots_;
  std::atomic<std::int64_t> calls_ = 0; ///< The other recorder reads it, in a replay from another thread.
  std::int64_t refused_at_ = 0;
  bool stopped_ = false;
  std::vector<StepSnapshot> chosen_;  ///< Consecutive calls that are kept for good.
  std::vector<StepSnapshot> samples_; ///< Every `stride_`th of the other calls.
  std::int64_t stride_ = 1;
  std::deque<StepSnapshot> latest_; ///< Not yet chosen, sampled or dropped.
};

} // namespace headroom::watch

template <>
inline constexpr auto headroom::kNames<headroom::watch::RankStatus> = words("returned", "inside", "waits", "struck");
