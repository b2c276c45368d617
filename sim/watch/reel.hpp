// The states that one profile's models went through, call by call.
#pragma once

#include "sim/core/judging/judge.hpp"
#include "sim/core/mpi/message_tracker.hpp"

#include <algorithm>
#include <atomic>

namespace headroom::watch {

/// One rank's or node's use of one resource.
struct Level {
  const ResourceAccount* book = nullptr;
  std::int64_t in_use = 0;
  std::optional<std::int64_t> limit{};
  std::vector<std::pair<Claim, std::int64_t>> holders{};
};

struct RankState {
  enum class Doing : std::uint8_t { Returned, Inside, Waits, Struck };

  Doing doing = Doing::Returned;
  Origin call{}; ///< The one that it is in, or else its last.
  Wait wait{};
  std::vector<Level> levels{};
  std::shared_ptr<const std::string> slots{};
};

/// The part of a shared window that is on one node.
struct Segment {
  Origin origin{};
  std::int64_t size = 0;
  std::int64_t touched = 0;
};

struct NodeState {
  std::vector<Level> levels{};
  std::vector<Segment> segments{}; ///< The newest few
  std::size_t all_segments = 0;    ///< of so many.
};

/// The state after a call, and after every return that came before the next call.
struct Still {
  std::int64_t number = 0; ///< Over the shown ranks, from 1.
  Rank rank = 0;
  Origin call{};
  std::vector<RankState> ranks{};
  std::vector<NodeState> nodes{};
  std::vector<Message> received{};
  std::vector<Message> in_flight{}; ///< The oldest few
  std::size_t all_in_flight = 0;    ///< of so many.
};

/// Of a long run it keeps a stretch from a chosen call on, the end, and evenly spaced calls between.
class Reel {
 public:
  static constexpr std::int64_t kStretch = 1000;
  static constexpr std::int64_t kMostSlots = 2048;

  /// `ranks` are ascending, and all in the job.
  Reel(Judge& judge, std::vector<Rank> ranks, std::int64_t from);

  /// Also keeps the calls around the place where `other` stops, so that the two can be compared there.
  void keep_pace_with(const Reel& other) { other_ = &other; }

  [[nodiscard]] const Judge& judge() const { return judge_; }
  [[nodiscard]] const std::vector<int>& nodes() const { return nodes_; }
  /// The first call that a model refused, which a program may survive, or else the last of all.
  [[nodiscard]] std::int64_t failed_at() const { return refused_at_ > 0 ? refused_at_ : calls_.load(); }
  /// At the end: those that are kept, in the order of their numbers.
  [[nodiscard]] std::vector<const Still*> stills();

 private:
  void on_event(const Event& event);
  void follow_segments(const Event& event);
  void take(Still& still, const Event& event);
  [[nodiscard]] RankState state_of(Rank rank) const;
  [[nodiscard]] std::vector<Level> levels_of(Scope scope, int owner) const;
  void retire_all_but(std::int64_t count);
  void retire(Still still);
  [[nodiscard]] bool shows(Rank rank) const { return std::ranges::binary_search(ranks_, rank); }

  /// Building a map of ids is slow, so each rank's is kept until its use changes.
  struct Slots {
    std::int64_t in_use = -1;
    std::shared_ptr<const std::string> text{};
  };

  const Judge& judge_;
  std::vector<Rank> ranks_;
  std::vector<int> nodes_;
  std::int64_t from_;
  const Reel* other_ = nullptr;
  MessageTracker post_;
  std::map<int, std::map<std::uint64_t, Segment>> segments_; ///< By node, and by the window's serial.
  std::vector<Slots> slots_;
  std::atomic<std::int64_t> calls_ = 0;
  std::int64_t refused_at_ = 0;
  bool stopped_ = false;
  std::vector<Still> chosen_;
  std::vector<Still> samples_;
  std::int64_t stride_ = 1;
  std::deque<Still> latest_;
};

} // namespace headroom::watch

template <>
inline constexpr auto headroom::kNames<headroom::watch::RankState::Doing> = words("returned", "inside", "waits",
                                                                                  "struck");
