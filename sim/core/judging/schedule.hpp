// Advances the ranks' streams under one profile, and holds a rank wherever that profile would block it.
#pragma once

#include "judge.hpp"

#include <boost/container/deque.hpp>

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
  void repeat_match(const Notifications::WildcardMatch& choice);

  /// Whether events of this rank are waiting.
  [[nodiscard]] bool holds(Rank rank) const {
    return queued_ != 0 && !backlogs_[static_cast<std::size_t>(rank)].empty();
  }
  /// Whether no rank can go on under this profile, whatever events are still to come.
  [[nodiscard]] bool is_stuck() const;
  /// For a schedule that is stuck: completes a poll or MPI_Waitany that could have returned otherwise, or else looks
  /// past the deadlock. False if nothing moves.
  bool unblock();
  [[nodiscard]] bool is_over() const { return over_; }
  [[nodiscard]] Judge& judge() { return judge_; }

  /// From how the observed run ended, to how it would have under this profile.
  Ending finish(Ending ending);
  /// `ending` comes from `finish`.
  Verdict conclude(Ending ending, const ProfileState& profile_state, const Judge& unlimited_run);

 private:
  struct QueuedEvent {
    std::uint64_t sequence;
    StoredEvent event;
  };
  using ReadyRank = std::pair<std::uint64_t, Rank>;

  void process(const Event& event);
  void drain();
  void release_first(Rank rank);
  void note_open_questions(const Event& event);
  void note_window_polling(const Event& event);
  bool let_one_call_through();
  void add_doubts_about_order(Verdict& verdict) const;

  Judge judge_;
  std::vector<boost::container::deque<QueuedEvent>> backlogs_;
  std::priority_queue<ReadyRank, std::vector<ReadyRank>, std::greater<>> ready_;
  std::uint64_t sequence_ = 0;
  std::size_t queued_ = 0;
  std::size_t next_check_;
  bool reordered_ = false;
  bool has_threads_ = false;
  bool saw_wildcard_ = false;
  bool saw_shared_window_ = false;
  std::int64_t passive_epochs_ = 0; ///< Open on any rank, as of the latest event that was fed.
  bool reordered_window_access_ = false;
  bool reordered_cancel_ = false;
  const Call* optional_wait_ = nullptr; ///< A call that this library waits in, and the observed run did not.
  bool read_tag_bound_ = false;
  const Call* unrecorded_wait_ = nullptr; ///< A call whose event does not say what it waits for.
  bool over_ = false;
};

} // namespace headroom
