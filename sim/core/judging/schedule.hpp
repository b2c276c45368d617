// Advances the ranks' streams under one profile, and holds a rank wherever that profile would block it.
#pragma once

#include "judge.hpp"

#include <queue>

namespace headroom {

/// Events are taken in the order in which they are fed. As long as the profile blocks nobody who was
/// not blocked when they were observed, it therefore sees what an enacted run would see.
class Schedule {
 public:
  Schedule(const Profile& profile, const Machine& machine, SiteResolver resolve);

  void feed(const Event& event);
  /// Makes a receive from any source match as it did when it was observed. Call it before the later
  /// of the send and the receive is fed.
  void choose(const Notifications::Choice& choice);

  /// Whether events of this rank are waiting.
  [[nodiscard]] bool holds(Rank rank) const { return held_ != 0 && !backlogs_[static_cast<std::size_t>(rank)].empty(); }
  /// Deals with a standstill: a poll may come out otherwise, or it is a deadlock. False if nothing moves.
  bool unblock();
  [[nodiscard]] bool is_over() const { return over_; }
  [[nodiscard]] Judge& judge() { return judge_; }

  /// From how the observed run ended, to how it would have under this profile.
  Ending wind_up(Ending ending);
  /// `ending` comes from `wind_up`.
  Verdict conclude(Ending ending, const ProfileState& standing, const Judge& hindsight);

 private:
  struct Held {
    std::uint64_t place;
    StoredEvent event;
  };
  using Turn = std::pair<std::uint64_t, Rank>;

  void process(const Event& event);
  void drain();
  void release_first(Rank rank);
  [[nodiscard]] bool is_stuck() const;
  bool force_a_poll();

  Judge judge_;
  std::vector<boost::container::deque<Held>> backlogs_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::uint64_t places_ = 0;
  std::size_t held_ = 0;
  std::size_t next_check_;
  bool reordered_ = false;
  bool saw_wildcard_ = false;
  bool read_tag_bound_ = false;
  bool over_ = false;
};

} // namespace headroom
