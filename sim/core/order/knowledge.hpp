// How far each rank knows the others to have come, through the waits that the program has made.
#pragma once

#include "models/api/event.hpp"

#include <boost/container/flat_map.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include <array>
#include <vector>

namespace headroom {

/// Counts a rank's receives, collective calls and finished waits.
using Position = std::int32_t;

/// Up to this many ranks, knowledge follows every path. In a wider job that would cost too much for each message, so a
/// rank knows only what it has heard at first hand.
inline constexpr int kWidestVectorClock = 64;

template <class T> using LocallyCounted = boost::intrusive_ref_counter<T, boost::thread_unsafe_counter>;

struct VectorClock : LocallyCounted<VectorClock> {
  std::array<Position, kWidestVectorClock> of;
};
using VectorClockPtr = boost::intrusive_ptr<VectorClock>;

/// A point in one rank's run, with what the rank knew there.
struct Stamp {
  Rank rank = kNoPeer;
  Position at = 0;
  VectorClockPtr clock{};
};

/// Where the members of one collective call have entered it.
struct Arrivals : LocallyCounted<Arrivals> {
  std::uint64_t context = 0;
  std::size_t expected = 0;
  std::vector<std::pair<Rank, Position>> members; ///< Sorted once they are complete, in a job without vector clocks.
  VectorClockPtr clock;
  VectorClockPtr last_merged;
  std::size_t reached = 0; ///< For CrossingSearch.

  [[nodiscard]] bool is_complete() const { return members.size() == expected; }
};
using ArrivalsPtr = boost::intrusive_ptr<Arrivals>;

class Knowledge {
 public:
  explicit Knowledge(int ranks);

  [[nodiscard]] bool follows_every_path() const { return width_ != 0; }
  Position advance(Rank rank) { return ++ranks_[static_cast<std::size_t>(rank)].now; }
  [[nodiscard]] Stamp stamp(Rank rank) const {
    const OfRank& own = ranks_[static_cast<std::size_t>(rank)];
    return {rank, own.now, own.clock};
  }
  /// The position that `other` must have reached by now, for all that `rank` has waited for.
  [[nodiscard]] Position of(Rank other, Rank rank) const {
    const OfRank& own = ranks_[static_cast<std::size_t>(rank)];
    return width_ != 0 ? own.clock->of[static_cast<std::size_t>(other)] : heard_of(other, own);
  }
  /// The same at an earlier point. Without a vector clock it is what the rank knows by now.
  [[nodiscard]] Position of(Rank other, const Stamp& stamp) const {
    return width_ != 0 ? stamp.clock->of[static_cast<std::size_t>(other)] : of(other, stamp.rank);
  }

  void arrive(Arrivals& arrivals, const Stamp& member) const;
  void learn(Rank rank, const Stamp& stamp);
  /// `arrivals` is complete, and `own` is the rank's part in it.
  void learn(const Stamp& own, const ArrivalsPtr& arrivals);

 private:
  struct OfRank {
    Position now = 0;
    VectorClockPtr clock; ///< Shared with stamps, and copied before it changes.
    boost::container::flat_map<Rank, Position> heard;
    std::vector<ArrivalsPtr> collectives; ///< The latest on each of a few communicators, newest last.
  };

  [[nodiscard]] Position heard_of(Rank other, const OfRank& own) const;
  void merge(VectorClockPtr& into, const VectorClock& from) const;

  std::vector<OfRank> ranks_;
  std::size_t width_; ///< The entries of a clock that are in use; 0 in a job that is too wide.
};

} // namespace headroom
